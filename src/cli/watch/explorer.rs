//! What the reader has chosen to see, and what a key does to it.

use std::rc::Rc;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{
    follow::News,
    keys::{self, Action},
    pane::Pane,
    saves::Saves,
    tree::{Page, Place},
};
use crate::{
    Profile, ReportOptions,
    cli::paths::Paths,
    report::{Report, Sort, View},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    GoOn,
    Suspend,
    Quit,
}

/// What has the screen and the keys.
#[derive(Default)]
pub(super) enum Mode {
    #[default]
    Tree,
    /// A search is being typed. It starts from this place, and Esc goes back there.
    Typing(Place),
    Zoomed,
    Help,
}

/// Which lines of something long are on the screen. Drawing keeps it within bounds.
#[derive(Default)]
pub(super) struct Window {
    pub(super) top: usize,
    pub(super) height: usize,
}

#[derive(Default)]
pub(super) struct Explorer {
    pub(super) file: String,
    pub(super) options: ReportOptions,
    pub(super) mode: Mode,
    pub(super) pane: Pane,
    pub(super) place: Place,
    pub(super) search: String,
    pub(super) shows_interval: bool,
    pub(super) tree_window: Window,
    pub(super) text_window: Window,
    has_chosen_pane: bool,
    saves: Saves,
    /// The saves as they were when the reader paused.
    paused: Option<Saves>,
    paths: Paths,
    /// Laid out when it is next needed.
    page: Option<Rc<Page>>,
}

impl Explorer {
    pub(super) fn new(file: String, mut options: ReportOptions) -> Self {
        options.rows = Some(usize::MAX);
        Self {
            file,
            options,
            ..Self::default()
        }
    }

    pub(super) fn take(&mut self, news: News) {
        self.saves.take(news);
        self.page.take_if(|_| self.paused.is_none());
    }

    pub(super) fn saves(&self) -> &Saves {
        self.paused.as_ref().unwrap_or(&self.saves)
    }

    pub(super) fn is_paused(&self) -> bool {
        self.paused.is_some()
    }

    pub(super) fn set_width(&mut self, cells: usize) {
        if self.options.width.replace(cells) != Some(cells) {
            self.page = None;
        }
    }

    pub(super) fn page(&mut self) -> Rc<Page> {
        if let Some(page) = &self.page {
            return Rc::clone(page);
        }
        let profile = match self.shows_interval {
            true => self.saves().interval(),
            false => self.saves().whole(),
        };
        let report = Report {
            profile: profile.unwrap_or_else(Profile::empty),
            options: self.options.clone(),
        };
        let page = Page::new(report, self.shows_interval, &mut self.paths);
        if page.is_of_service() && !self.has_chosen_pane {
            self.pane = Pane::Findings;
        }
        Rc::clone(self.page.insert(Rc::new(page)))
    }

    /// The position of the order in [`Sort::NAMED`].
    pub(super) fn sort(&self) -> usize {
        let sort = self.options.sort.unwrap_or(View::Tree.outline().sort);
        (Sort::NAMED.iter().position(|&(_, named)| named == sort)).unwrap_or(0)
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Next {
        // Windows reports AltGr as Control and Alt.
        if key.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT) == KeyModifiers::CONTROL {
            return match key.code {
                KeyCode::Char('c') => Next::Quit,
                KeyCode::Char('z') => Next::Suspend,
                _ => Next::GoOn,
            };
        }
        match (&self.mode, keys::action(key.code)) {
            (Mode::Typing(start), _) => self.type_in(key.code, start.clone()),
            (Mode::Help | Mode::Zoomed, Some(Action::Move(step))) => {
                let Window { top, height } = &mut self.text_window;
                *top = step.from(*top, *height, usize::MAX);
            }
            (_, Some(Action::Quit)) => return Next::Quit,
            (Mode::Help, _) => self.enter(Mode::Tree),
            (_, Some(action)) => self.act(action),
            (_, None) => {}
        }
        Next::GoOn
    }

    fn act(&mut self, action: Action) {
        let (page, place) = (&self.page(), &mut self.place);
        match action {
            Action::Move(step) => place.go(page, step, self.tree_window.height),
            Action::Fold if !place.set_folded(page, true) => place.go_to_parent(page),
            Action::Unfold if !place.set_folded(page, false) => place.go_to_child(page),
            Action::Toggle => _ = place.set_folded(page, true) || place.set_folded(page, false),
            Action::FoldAll => place.fold_all(page),
            Action::UnfoldAll => place.unfold_all(),
            Action::Sort(onwards) => {
                self.options.sort = Some(neighbour(Sort::NAMED, self.sort(), onwards).1);
                self.page = None;
            }
            Action::Search => {
                self.search.clear();
                self.mode = Mode::Typing(place.clone());
            }
            Action::Match(true) => self.find(|matches, at| matches.partition_point(|&m| m <= at)),
            Action::Match(false) => {
                self.find(|matches, at| matches.partition_point(|&m| m < at) + matches.len() - 1);
            }
            Action::Interval => (self.shows_interval, self.page) = (!self.shows_interval, None),
            Action::Pause => {
                self.paused = self.paused.is_none().then(|| self.saves.clone());
                self.page = None;
            }
            Action::Turn(onwards) => self.open(neighbour(&Pane::ALL, self.pane as usize, onwards)),
            Action::Open(pane) => self.open(pane),
            Action::Zoom | Action::Back if matches!(self.mode, Mode::Zoomed) => {
                self.enter(Mode::Tree);
            }
            Action::Zoom => self.enter(Mode::Zoomed),
            Action::Help => self.enter(Mode::Help),
            Action::Back => self.search.clear(),
            Action::Fold | Action::Unfold | Action::Quit => {}
        }
    }

    fn enter(&mut self, mode: Mode) {
        (self.mode, self.text_window.top) = (mode, 0);
    }

    fn open(&mut self, pane: Pane) {
        (self.pane, self.has_chosen_pane, self.text_window.top) = (pane, true, 0);
    }

    fn type_in(&mut self, key: KeyCode, start: Place) {
        match key {
            KeyCode::Char(character) => self.search.push(character),
            KeyCode::Backspace => _ = self.search.pop(),
            KeyCode::Esc => (self.search, self.mode) = Default::default(),
            KeyCode::Enter => return self.enter(Mode::Tree),
            _ => return,
        }
        self.place = start;
        self.find(|matches, at| matches.partition_point(|&line| line < at));
    }

    /// `pick` gets the lines that match and the selected one. Past the last match comes the first.
    fn find(&mut self, pick: impl FnOnce(&[usize], usize) -> usize) {
        let page = self.page();
        let matches = page.matches(&self.search);
        if let Some(selected) = self.place.selected(&page).filter(|_| !matches.is_empty()) {
            let picked = matches[pick(&matches, selected) % matches.len()];
            self.place.select(&page, picked);
        }
    }
}

fn neighbour<T: Copy>(ring: &[T], position: usize, onwards: bool) -> T {
    ring[(position + if onwards { 1 } else { ring.len() - 1 }) % ring.len()]
}
