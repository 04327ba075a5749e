//! What each key does, and the list that `?` shows.

use ratatui::crossterm::event::KeyCode::{self, *};

use super::{movement::Move, pane::Pane};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Move(Move),
    Fold,
    Unfold,
    Toggle,
    FoldAll,
    UnfoldAll,
    /// Whether to the next, or else to the one before.
    Sort(bool),
    Search,
    Match(bool),
    Interval,
    Pause,
    Turn(bool),
    Open(Pane),
    Zoom,
    Help,
    Back,
    Quit,
}

pub(super) fn action(key: KeyCode) -> Option<Action> {
    Some(match key {
        Up | Char('k') => Action::Move(Move::Lines(-1)),
        Down | Char('j') => Action::Move(Move::Lines(1)),
        PageUp => Action::Move(Move::Pages(-1)),
        PageDown => Action::Move(Move::Pages(1)),
        Home | Char('g') => Action::Move(Move::First),
        End | Char('G') => Action::Move(Move::Last),
        Left | Char('h') => Action::Fold,
        Right | Char('l') => Action::Unfold,
        Char(' ') => Action::Toggle,
        Char('-') => Action::FoldAll,
        Char('+' | '=') => Action::UnfoldAll,
        Char(key @ ('s' | 'S')) => Action::Sort(key == 's'),
        Char('/') => Action::Search,
        Char(key @ ('n' | 'N')) => Action::Match(key == 'n'),
        Char('i') => Action::Interval,
        Char('p') => Action::Pause,
        Tab | BackTab => Action::Turn(key == Tab),
        Char(digit @ '1'..='9') => Action::Open(*Pane::ALL.get(digit as usize - '1' as usize)?),
        Enter => Action::Zoom,
        Char('?') | F(1) => Action::Help,
        Esc => Action::Back,
        Char('q') => Action::Quit,
        _ => return None,
    })
}

pub(super) const HELP: &str = "\
Up Down, k j     Select a row
PgUp PgDn        Go a page up or down
Home End, g G    Go to the first or last row
Left Right, h l  Fold or unfold; go to the parent or the first child
Space            Fold or unfold
- +              Fold or unfold all
s S              Sort by the next or previous order
/                Search the names
n N              Go to the next or previous match
i                Switch between the whole run and the last interval
p                Pause: keep this save on the screen
Tab, 1 to 5      Choose the pane below the tree
Enter            Give the pane the whole screen, where it scrolls
Esc              Go back, or end the search
?                Show these keys
q, Ctrl-C        Quit";

/// For the last line of the screen, which drops them from the end.
pub(super) const HINTS: [&str; 8] = [
    "? keys",
    "q quit",
    "i interval",
    "s sort",
    "/ search",
    "Space fold",
    "Tab pane",
    "Enter zoom",
];
pub(super) const HINTS_WHEN_ZOOMED: [&str; 4] =
    ["Esc back", "Up Down scroll", "Tab pane", "q quit"];
