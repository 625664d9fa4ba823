//! A notes app with a login. It knows only where a finger lands and which keys come, as a real one does.

pub const PACKAGE: &str = "com.example.app";
pub const WIDTH: i32 = 1080;
pub const HEIGHT: i32 = 2400;
pub const KEYBOARD_TOP: i32 = 1500;
const LIST: [i32; 4] = [0, 750, WIDTH, 2250];
const ROW: i32 = 180;

/// Ways in which the app can be broken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    ConnectDoesNothing,
    ForgetsNotes,
    DeleteDoesNothing,
    BoxIsStuck,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Layout,
    Dialog,
    Text,
    Picture,
    Field,
    Password,
    Check(bool),
    Button,
    /// As Jetpack Compose draws one: a view with a text in it.
    ComposedButton,
    List,
    Row,
}

#[derive(Clone)]
pub struct View {
    pub kind: Kind,
    pub id: &'static str,
    pub text: String,
    pub hint: &'static str,
    /// Left, top, right and bottom, before a list cuts it off.
    pub bounds: [i32; 4],
    pub enabled: bool,
    pub focused: bool,
    pub children: Vec<View>,
}

#[derive(Default)]
pub struct App {
    pub fault: Option<Fault>,
    pub runs: bool,
    pub is_in_front: bool,
    pub email: String,
    pub password: String,
    pub draft: String,
    pub remembers: bool,
    /// These two outlast a restart.
    pub user: Option<String>,
    pub notes: Vec<String>,
    pub shows_keyboard: bool,
    /// A clickable layer lies over the login.
    pub is_veiled: bool,
    /// The id of each thing that a finger has landed on.
    pub touched: Vec<String>,
    focus: &'static str,
    scrolled: i32,
    doomed: Option<String>,
}

fn view(kind: Kind, id: &'static str, text: impl Into<String>, bounds: [i32; 4]) -> View {
    View { kind, id, text: text.into(), hint: "", bounds, enabled: true, focused: false, children: Vec::new() }
}

fn line(top: i32) -> [i32; 4] {
    [63, top, 1019, top + 126]
}

impl View {
    fn holding(self, children: Vec<Self>) -> Self {
        Self { children, ..self }
    }

    pub fn is_clickable(&self) -> bool {
        self.id == "veil" || !matches!(self.kind, Kind::Layout | Kind::Dialog | Kind::Text | Kind::Picture | Kind::List)
    }

    /// The clickable view on top at a point, and the text of the row around it.
    fn hit(&self, x: i32, y: i32) -> Option<(&Self, &str)> {
        let [left, top, right, bottom] = self.bounds;
        if !(left..right).contains(&x) || !(top..bottom).contains(&y) {
            return None;
        }
        let inner = self.children.iter().rev().find_map(|child| child.hit(x, y));
        let (found, row) = inner.or(self.is_clickable().then_some((self, "")))?;
        Some((found, if self.kind == Kind::Row { &self.children[0].text } else { row }))
    }
}

impl App {
    pub fn start(&mut self) {
        if self.notes.is_empty() {
            self.notes =
                ["Milk", "Eggs"].map(String::from).into_iter().chain((3..=30).map(|n| format!("Note {n}"))).collect();
        }
        (self.runs, self.is_in_front) = (true, true);
    }

    pub fn stop(&mut self) {
        let Self { fault, user, notes, touched, is_veiled, .. } = std::mem::take(self);
        *self = Self { fault, user, notes, touched, is_veiled, ..Self::default() };
    }

    pub fn clear(&mut self) {
        self.stop();
        (self.user, self.notes) = (None, Vec::new());
    }

    /// The window in front.
    pub fn window(&self) -> View {
        let screen = view(Kind::Layout, "", "", [0, 0, WIDTH, HEIGHT]);
        let field = |kind, id, hint, text: &str, top| View {
            hint,
            focused: self.focus == id,
            ..view(kind, id, text, line(top))
        };
        if !self.is_in_front {
            return screen.holding(vec![view(Kind::Text, "clock", "12:00", line(200))]);
        }
        if let Some(note) = &self.doomed {
            return view(Kind::Dialog, "", "", [27, 960, 1053, 1440]).holding(vec![
                view(Kind::Text, "alertTitle", "Delete the note?", line(990)),
                view(Kind::Text, "message", format!("\"{note}\" <cannot> be brought back"), line(1128)),
                view(Kind::Button, "button2", "CANCEL", [600, 1290, 810, 1416]),
                view(Kind::Button, "button1", "OK", [816, 1290, 1020, 1416]),
            ]);
        }
        let Some(user) = &self.user else {
            let mut views = vec![
                view(Kind::Text, "title", "Вход", line(120)),
                field(Kind::Field, "email", "Email", &self.email, 270),
                field(Kind::Password, "password", "Password", &self.password, 411),
                view(Kind::Check(self.remembers), "remember", "Remember me", line(552)),
                view(Kind::Button, "connect", "Подключиться", line(687)),
                View { enabled: false, ..view(Kind::Button, "register", "Register", line(840)) },
                view(Kind::Picture, "logo", "Logo", [390, 1050, 690, 1350]),
                view(Kind::Button, "help", "Help", line(2100)),
            ];
            views.extend(self.is_veiled.then(|| view(Kind::Layout, "veil", "", [0, 0, WIDTH, HEIGHT])));
            return screen.holding(views);
        };
        let rows = self.notes.iter().zip(0..).map(|(note, index)| {
            let top = LIST[1] + index * ROW - self.scrolled;
            view(Kind::Row, "row", "", [0, top, WIDTH, top + ROW]).holding(vec![
                view(Kind::Text, "name", note, [63, top + 27, 780, top + 153]),
                view(Kind::Button, "delete", "Delete", [810, top + 27, 1020, top + 153]),
            ])
        });
        screen.holding(vec![
            view(Kind::Text, "status", "Готово", line(120)),
            view(Kind::Text, "greeting", format!("Hello, {user}"), line(270)),
            field(Kind::Field, "draft", "New note", &self.draft, 411),
            view(Kind::ComposedButton, "", "Add", line(570)),
            view(Kind::List, "notes", "", LIST).holding(rows.collect()),
        ])
    }

    pub fn tap(&mut self, x: i32, y: i32) {
        if self.shows_keyboard && y >= KEYBOARD_TOP {
            return self.touched.push("keyboard".into());
        }
        let window = self.window();
        let Some((view, row)) = window.hit(x, y).filter(|(view, _)| view.enabled) else { return };
        self.touched.push(if view.id.is_empty() { view.text.clone() } else { view.id.into() });
        match (view.kind, view.id) {
            (Kind::Field | Kind::Password, id) => (self.focus, self.shows_keyboard) = (id, true),
            (Kind::Check(_), _) if self.fault != Some(Fault::BoxIsStuck) => self.remembers ^= true,
            (_, "connect") => self.connect(),
            (Kind::ComposedButton, _) => {
                let note = std::mem::take(&mut self.draft);
                if self.fault != Some(Fault::ForgetsNotes) {
                    self.notes.insert(0, note);
                }
            }
            (_, "delete") => self.doomed = Some(row.into()),
            (_, "button1" | "button2") => {
                let doomed =
                    self.doomed.take().filter(|_| view.id == "button1" && self.fault != Some(Fault::DeleteDoesNothing));
                self.notes.retain(|note| Some(note) != doomed.as_ref());
            }
            _ => {}
        }
    }

    fn connect(&mut self) {
        if self.fault != Some(Fault::ConnectDoesNothing) {
            self.user = Some(if self.email.is_empty() { "guest".into() } else { self.email.clone() });
            (self.focus, self.shows_keyboard) = ("", false);
        }
    }

    pub fn swipe(&mut self, from: (i32, i32), to: (i32, i32)) {
        if self.shows_keyboard && from.1 >= KEYBOARD_TOP {
            self.touched.push("keyboard".into());
        } else if self.user.is_some() && (LIST[1]..LIST[3]).contains(&from.1) {
            let end = (self.notes.len() as i32 * ROW - (LIST[3] - LIST[1])).max(0);
            self.scrolled = (self.scrolled + from.1 - to.1).clamp(0, end);
        }
    }

    pub fn field(&mut self) -> Option<&mut String> {
        match self.focus {
            "email" => Some(&mut self.email),
            "password" => Some(&mut self.password),
            "draft" => Some(&mut self.draft),
            _ => None,
        }
    }

    pub fn key(&mut self, letter: char) {
        match (letter, self.focus) {
            ('\n', "password") => self.connect(),
            ('\u{8}', _) => drop(self.field().map(String::pop)),
            _ => drop(self.field().map(|field| field.push(letter))),
        }
    }

    pub fn back(&mut self) {
        if !std::mem::take(&mut self.shows_keyboard) && self.doomed.take().is_none() {
            self.is_in_front = false;
        }
    }
}
