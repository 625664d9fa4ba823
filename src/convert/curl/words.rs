//! Splits pasted shell text into commands and their words, for POSIX shells and for Windows cmd.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::LazyLock;

use regex::Regex;

use crate::convert::{Attempt, cannot, is_identifier};

/// Stands on both sides of a variable's name in a word. No argument of a program can hold it.
pub const VARIABLE: char = '\0';
/// Each address gets every header, so the steps grow with the square of this.
const MAX_WORDS: usize = 1000;

#[derive(Default)]
pub struct ShellCommand {
    /// From the start of the text, in characters.
    pub start: usize,
    pub words: Vec<String>,
}

struct Splitter<'a> {
    rest: Peekable<Chars<'a>>,
    taken: usize,
    word: Option<String>,
    current: ShellCommand,
    commands: Vec<ShellCommand>,
}

/// Whether the text has cmd's `^"`, or `^` at a line's end, before any quote of a POSIX shell.
pub fn is_for_cmd(text: &str) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\A[^']*?(\s\^("| *\n)|\^\\\^")"#).unwrap());
    MARK.is_match(text)
}

/// On an error, also says how many characters had been read.
pub fn split(text: &str) -> Result<Vec<ShellCommand>, (usize, String)> {
    let current = ShellCommand::default();
    let mut splitter = Splitter { rest: text.chars().peekable(), taken: 0, word: None, current, commands: Vec::new() };
    let split = if is_for_cmd(text) { splitter.cmd() } else { splitter.posix() };
    split.map_err(|error| (splitter.taken.saturating_sub(1), error.0))?;
    splitter.end_command();
    match splitter.commands.iter().find(|command| command.words.len() > MAX_WORDS) {
        Some(long) => Err((long.start, format!("this command has more than {MAX_WORDS} words; split it"))),
        None => Ok(splitter.commands),
    }
}

impl Splitter<'_> {
    fn next(&mut self) -> Option<char> {
        self.rest.next().inspect(|_| self.taken += 1)
    }

    fn next_if(&mut self, fits: impl Fn(char) -> bool) -> Option<char> {
        self.rest.next_if(|&c| fits(c)).inspect(|_| self.taken += 1)
    }

    fn inside(&mut self, quote: char) -> Attempt<char> {
        self.next().map_or_else(|| cannot(format!("a {quote} is never closed; paste the whole command")), Ok)
    }

    fn word(&mut self) -> &mut String {
        if self.word.is_none() && self.current.words.is_empty() {
            self.current.start = self.taken - 1;
        }
        self.word.get_or_insert_default()
    }

    fn end_word(&mut self) {
        self.current.words.extend(self.word.take());
    }

    fn end_command(&mut self) {
        self.end_word();
        self.commands.extend(Some(std::mem::take(&mut self.current)).filter(|command| !command.words.is_empty()));
    }

    /// Moves to the next line if only spaces are left of this one.
    fn skip_blank_line_end(&mut self) -> bool {
        let is_blank = self.rest.clone().find(|&c| c != ' ') == Some('\n');
        while is_blank && self.next() != Some('\n') {}
        is_blank
    }

    fn skip_line(&mut self) {
        while self.next_if(|c| c != '\n').is_some() {}
    }

    fn posix(&mut self) -> Attempt<()> {
        while let Some(c) = self.next() {
            match c {
                '\\' => match self.next() {
                    // Pasting often leaves spaces after the backslash that continues a line.
                    Some(' ') if self.word.is_none() && self.skip_blank_line_end() => {}
                    Some('\n') | None => {}
                    Some(c) => self.word().push(c),
                },
                '\'' => {
                    self.word();
                    while let c = self.inside('\'')?
                        && c != '\''
                    {
                        self.word().push(c);
                    }
                }
                '"' => self.double_quoted()?,
                '$' if self.next_if(|c| c == '\'').is_some() => self.ansi_quoted()?,
                // The fence of a Markdown block.
                '`' if self.word.is_none() && self.rest.clone().take(2).eq(['`', '`']) => self.skip_line(),
                '$' | '`' => self.expand(c)?,
                '#' if self.word.is_none() => self.skip_line(),
                '&' if self.word.is_some() && self.rest.peek().is_some_and(|c| c.is_alphanumeric()) => {
                    return cannot("this & would end the command; put the address in quotes");
                }
                '\n' | ';' | '&' | '|' => self.end_command(),
                '<' => return cannot("a flow cannot read the shell's input; write the text in the command"),
                '>' => {
                    self.word.take_if(|word| word == "1" || word == "2");
                    self.end_word();
                    while self.next_if(|c| "> &".contains(c)).is_some() {}
                    while self.next_if(|c| !c.is_whitespace() && c != ';').is_some() {}
                }
                _ if c.is_whitespace() => self.end_word(),
                _ => self.word().push(c),
            }
        }
        Ok(())
    }

    fn double_quoted(&mut self) -> Attempt<()> {
        self.word();
        loop {
            match self.inside('"')? {
                '"' => return Ok(()),
                '\\' => match self.next_if(|c| "$`\"\\\n".contains(c)) {
                    Some('\n') => {}
                    escaped => self.word().push(escaped.unwrap_or('\\')),
                },
                c @ ('$' | '`') => self.expand(c)?,
                c => self.word().push(c),
            }
        }
    }

    fn expand(&mut self, sign: char) -> Attempt<()> {
        if sign == '`' || self.rest.peek() == Some(&'(') {
            return cannot("a flow cannot run a command of the shell; use a variable such as $TOKEN");
        }
        let is_braced = self.next_if(|c| c == '{').is_some();
        let name: String = std::iter::from_fn(|| self.next_if(|c| c.is_ascii_alphanumeric() || c == '_')).collect();
        if name.is_empty() && !is_braced {
            self.word().push('$');
        } else if is_identifier(&name) && (!is_braced || self.next_if(|c| c == '}').is_some()) {
            self.word().push_str(&format!("{VARIABLE}{name}{VARIABLE}"));
        } else {
            return cannot("only plain variables such as $TOKEN or ${TOKEN} can be translated");
        }
        Ok(())
    }

    fn number(&mut self, radix: u32, most: usize, start: u32) -> u32 {
        let digits = std::iter::from_fn(|| self.next_if(|c| c.is_digit(radix))?.to_digit(radix)).take(most);
        digits.fold(start, |number, digit| number * radix + digit)
    }

    /// `$'…'`. Firefox spells a Latin-1 letter as one byte, and a character past U+FFFF as two halves.
    fn ansi_quoted(&mut self) -> Attempt<()> {
        let (mut bytes, mut high_half) = (Vec::new(), None);
        self.word();
        while let c = self.inside('\'')?
            && c != '\''
        {
            let code = match if c == '\\' { self.inside('\'')? } else { VARIABLE } {
                VARIABLE => c.into(),
                'x' => {
                    bytes.push(self.number(16, 2, 0) as u8);
                    continue;
                }
                digit @ '0'..='7' => {
                    bytes.push(self.number(8, 2, digit as u32 - '0' as u32) as u8);
                    continue;
                }
                'u' => self.number(16, 4, 0),
                'U' => self.number(16, 8, 0),
                escape => "abtnvfr".find(escape).map(|at| at as u32 + 7).unwrap_or_else(|| {
                    bytes.extend((!"\\'\"?eE".contains(escape)).then_some(b'\\'));
                    if "eE".contains(escape) { 0x1b } else { escape.into() }
                }),
            };
            let code = match (high_half.take(), code) {
                (_, 0xd800..0xdc00) => {
                    high_half = Some(code);
                    continue;
                }
                (Some(high), 0xdc00..0xe000) => 0x10000 + ((high - 0xd800) << 10) + (code - 0xdc00),
                _ => code,
            };
            bytes.extend(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).to_string().bytes());
        }
        let text = String::from_utf8(bytes).or_else(|error| {
            let chunks = error.as_bytes().utf8_chunks();
            let text: String = chunks
                .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|&b| b.into())))
                .collect();
            let is_binary = text.chars().any(|c| c.is_control() && !c.is_ascii_whitespace());
            if is_binary { cannot("this is binary data, and a flow sends only text") } else { Ok(text) }
        })?;
        if text.contains(VARIABLE) {
            return cannot("this is binary data, and a flow sends only text");
        }
        self.word().push_str(&text);
        Ok(())
    }

    /// Undoes what browsers do to a word for cmd. That gives what they sent, even where cmd itself would not.
    fn cmd(&mut self) -> Attempt<()> {
        let (mut is_quoted, mut previous) = (false, ' ');
        while let Some(mut c) = self.next() {
            let is_own_caret =
                is_quoted && previous != '%' && self.rest.peek().is_some_and(char::is_ascii_alphanumeric);
            let is_escaped = c == '^' && !is_own_caret;
            if is_escaped {
                let Some(escaped) = self.next() else { break };
                c = escaped;
            }
            previous = c;
            match c {
                // Pasting often leaves spaces after the caret that continues a line.
                ' ' if is_escaped && !is_quoted && self.skip_blank_line_end() => {}
                '\n' if is_escaped => {
                    if self.next_if(|c| c == '\n').is_some() && is_quoted {
                        self.word().push('\n');
                    }
                }
                '\\' => {
                    let mut ahead = self.rest.clone();
                    let caret = ahead.next_if_eq(&'^');
                    let escaped = ahead.next().filter(|&c| "\\\"`$[]{}".contains(c));
                    (0..escaped.map_or(0, |_| 1 + caret.iter().count())).for_each(|_| _ = self.next());
                    // Before a bracket it is for curl, which would take that for a pattern.
                    self.word()
                        .extend(escaped.is_none_or(|c| "[]{}".contains(c)).then_some('\\').into_iter().chain(escaped));
                }
                '"' if is_quoted && !is_escaped && self.next_if(|c| c == '"').is_some() => self.word().push('"'),
                '"' => {
                    self.word();
                    is_quoted = !is_quoted;
                }
                '%' if !is_escaped => {
                    let mut ahead = self.rest.clone();
                    let name: String =
                        std::iter::from_fn(|| ahead.next_if(|c| c.is_ascii_uppercase() || *c == '_')).collect();
                    if name.len() > 2 && ahead.next() == Some('%') {
                        (0..=name.len()).for_each(|_| _ = self.next());
                        self.word().push_str(&format!("{VARIABLE}{name}{VARIABLE}"));
                    } else {
                        self.word().push('%');
                    }
                }
                '\n' | '&' | '|' if !is_quoted && !is_escaped => self.end_command(),
                _ if !is_quoted && c.is_whitespace() => self.end_word(),
                _ => self.word().push(c),
            }
        }
        if is_quoted { cannot("a \" is never closed; paste the whole command") } else { Ok(()) }
    }
}
