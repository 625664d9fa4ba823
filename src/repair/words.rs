//! How an element's new label or id relates to its old one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// It does something else, holds another number, or is no label at all.
    Opposed,
    Unrelated,
    /// They share words.
    Alike,
    /// They differ by filler words, a synonym or a slip of the pen.
    Equivalent,
    /// They differ at most by case and punctuation.
    Same,
}

const FILLERS: &str = "btn button input field txt link the your my now changes please here";
/// The first of each stands for the rest.
const SYNONYMS: [&[&str]; 10] = [
    &["login", "log in", "sign in", "signin", "log on", "вход", "войти"],
    &["logout", "log out", "sign out", "signout", "выход", "выйти"],
    &["register", "sign up", "signup"],
    &["delete", "remove"],
    &["add", "create", "new"],
    &["search", "find", "поиск", "найти"],
    &["email", "e mail", "email address"],
    &["username", "user name"],
    &["next", "continue", "далее", "продолжить"],
    &["settings", "preferences"],
];
/// A label that takes up words of either kind no longer does what it did, whatever that was.
const DESTROYING: &str = "delete erase discard clear destroy trash reset archive удалить очистить";
const DECLINING: &str =
    "cancel close dismiss no reject decline deny back previous prev skip отмена отменить закрыть нет назад";
/// In each set, a label with words of one side only is opposed to one with words of another side only.
const SIDES: [&[&str]; 16] = [
    &[
        "save submit apply confirm ok yes accept approve add send next pay buy keep edit open view publish update \
         сохранить отправить добавить создать да изменить",
        DESTROYING,
        DECLINING,
    ],
    &["login", "logout", "register"],
    &["on enable enabled activate", "off disable disabled deactivate"],
    &["show expand more", "hide collapse less"],
    &["import upload", "export download"],
    &["start play resume", "stop pause"],
    &["up increase ascending max", "down decrease descending min"],
    &["first", "last"],
    &["in", "out"],
    &["from", "to"],
    &["left", "right"],
    &["success ok valid", "error failed failure invalid warning"],
    &["billing", "shipping"],
    &["buy", "sell"],
    &["public", "private"],
    &["connect", "disconnect"],
];
/// A label that gains or loses one of these acts on something else.
const TURNING: &str = "all every everything not never without don draft later все всё не";

static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+|\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+").unwrap());
/// What a page shows when the code or the translation behind a label has failed.
static BROKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(undefined|null|NaN)\b|\[object |\{\w*\}|\{\{|\$\{|%[sd]|\x{fffd}|(?i:missing translation|translation missing)|^[a-z]\w+([._][a-zA-Z]\w+)+$").unwrap()
});

fn words(text: &str) -> Vec<String> {
    WORD.find_iter(text).map(|word| word.as_str().to_lowercase()).collect()
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|one| one == word)
}

fn is_number(word: &str) -> bool {
    word.starts_with(char::is_numeric)
}

fn meaning(words: &[String]) -> BTreeSet<String> {
    let mut text = format!(" {} ", words.join(" "));
    for group in SYNONYMS {
        for other in &group[1..] {
            if text.contains(other) {
                text = text.replace(&format!(" {other} "), &format!(" {} ", group[0]));
            }
        }
    }
    let telling: BTreeSet<_> =
        text.split_whitespace().filter(|word| !is_among(FILLERS, word)).map(Into::into).collect();
    if telling.is_empty() { words.iter().cloned().collect() } else { telling }
}

fn are_opposed(old: &BTreeSet<String>, new: &BTreeSet<String>) -> bool {
    let takes = |words: &BTreeSet<String>, side: &str| words.iter().any(|word| is_among(side, word));
    let changes_side = SIDES.iter().any(|sides| {
        [old, new].iter().all(|words| sides.iter().any(|side| takes(words, side)))
            && !sides.iter().any(|side| takes(old, side) && takes(new, side))
    });
    let undoes = |one: &BTreeSet<String>, other: &BTreeSet<String>| {
        one.iter().filter_map(|word| word.strip_prefix("un")).any(|word| other.contains(word))
    };
    let backs_out = [DESTROYING, DECLINING].iter().any(|kind| takes(new, kind) && !takes(old, kind));
    changes_side || backs_out || takes(old, TURNING) != takes(new, TURNING) || undoes(old, new) || undoes(new, old)
}

/// For ids, whose numbers may be made up by a framework.
pub fn compare_handles(old: &str, new: &str) -> Likeness {
    let (old, new) = (words(old), words(new));
    if old.is_empty() || new.is_empty() {
        return Likeness::Unrelated;
    }
    if old.concat() == new.concat() {
        return Likeness::Same;
    }
    let (old, new) = (meaning(&old), meaning(&new));
    let is_slip = |a: &str, b: &str| a.chars().count() >= 5 && !is_number(a) && strsim::damerau_levenshtein(a, b) <= 1;
    let shared = old.iter().filter(|a| new.iter().any(|b| *a == b || is_slip(a, b))).count();
    if are_opposed(&old, &new) {
        Likeness::Opposed
    } else if shared == old.len() && shared == new.len() {
        Likeness::Equivalent
    } else if shared * 2 >= old.len().min(new.len()) && old.iter().any(|word| !is_number(word) && new.contains(word)) {
        Likeness::Alike
    } else {
        Likeness::Unrelated
    }
}

/// A step that taps `Pay $30` also checks that sum, so the numbers must stay.
pub fn compare_labels(old: &str, new: &str) -> Likeness {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[-−]?\p{Sc}?\d+([.,]\d+)*( ?[\p{Sc}%])?").unwrap());
    let numbers = |text| NUMBER.find_iter(text).map(|number| number.as_str()).collect::<Vec<_>>();
    if old.is_empty() {
        Likeness::Unrelated
    } else if old == new {
        Likeness::Same
    } else if new.is_empty()
        || BROKEN.is_match(new) && !BROKEN.is_match(old)
        || NUMBER.is_match(old) && numbers(old) != numbers(new)
    {
        Likeness::Opposed
    } else {
        compare_handles(old, new)
    }
}

/// Such as `:r1:` or `mui-4711`, which the next build may change again.
pub fn is_made_up(id: &str) -> bool {
    id.contains([':', '«']) || id.chars().filter(char::is_ascii_digit).count() > 1
}
