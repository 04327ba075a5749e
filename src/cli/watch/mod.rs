//! `timetree watch`
//!
//! Threads send what happens to one loop, which tells the `explorer` and has it drawn. All text of
//! the tree and the panes is the report's own.

mod draw;
mod explorer;
mod follow;
mod keys;
mod movement;
mod pane;
mod parts;
mod saves;
mod screen;
#[cfg(test)]
mod tests;
mod tree;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    sync::mpsc,
    thread,
    time::{Duration, SystemTime},
};

use clap::{Args, ValueHint};

use self::{
    explorer::{Explorer, Next},
    follow::{Follower, News},
    screen::{Input, Screen},
};
use crate::cli::{
    outcome::{Failure, Outcome},
    settings::TableFlags,
};

const EXAMPLES: &str = "\
Press ? for the keys, and q to leave.

Examples:
  TIMETREE=every=2s TIMETREE_OUT=live.json ./server &
  timetree watch live.json
  timetree watch saves/ --sort p99      # the newest file of a path with {time}";

/// So few that profiles do not pile up behind a terminal that takes no output.
const QUEUED_EVENTS: usize = 8;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// The age of the save is on the screen.
const DRAW_EVERY: Duration = Duration::from_secs(1);

/// Explore a profile on a full screen, and follow the file as it is saved again
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Watch {
    /// A saved profile, which need not be there yet, or a directory, for its newest one
    #[arg(value_hint = ValueHint::AnyPath)]
    file: PathBuf,
    #[command(flatten)]
    flags: TableFlags,
}

enum Event {
    File(News),
    Terminal(Input),
}

impl Watch {
    pub(super) fn run(self) -> Result<Outcome, Failure> {
        let options = self.flags.options([])?.for_stdout();
        let mut explorer = Explorer::new(self.file.display().to_string(), options);
        let (follower, first) = Follower::start(&self.file)?;
        first.into_iter().for_each(|news| explorer.take(news));
        if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
            return Err(Failure::new(
                "watch needs a terminal for its input and output; `timetree show` prints the report",
            ));
        }
        explore(explorer, follower).map_err(|cause| Failure::new(format!("terminal: {cause}")))?;
        Ok(Outcome::Fine)
    }
}

fn explore(mut explorer: Explorer, mut follower: Follower) -> io::Result<()> {
    let (sender, events) = mpsc::sync_channel(QUEUED_EVENTS);
    let of_terminal = sender.clone();
    let mut screen = Screen::open(move |input| of_terminal.send(Event::Terminal(input)).is_ok())?;
    thread::Builder::new().spawn(move || {
        while (follower.look()).is_none_or(|news| sender.send(Event::File(news)).is_ok()) {
            thread::sleep(LOOK_EVERY);
        }
    })?;
    loop {
        screen.draw(|frame| draw::all(frame, &mut explorer, SystemTime::now()))?;
        let first = events.recv_timeout(DRAW_EVERY).ok();
        for event in first
            .into_iter()
            .chain(events.try_iter().take(QUEUED_EVENTS))
        {
            match event {
                Event::File(news) => explorer.take(news),
                Event::Terminal(Input::Key(key)) => match explorer.press(key) {
                    Next::GoOn => {}
                    Next::Suspend => screen.suspend()?,
                    Next::Quit => return Ok(()),
                },
                Event::Terminal(Input::Resize) => {}
                Event::Terminal(Input::Lost(cause)) => return Err(cause),
                #[cfg(unix)]
                Event::Terminal(Input::Signal(signal)) => screen.obey(signal)?,
            }
        }
    }
}
