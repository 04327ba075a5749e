//! The terminal: taken over, listened to, and given back however the command ends.

use std::{
    io,
    mem::{self, ManuallyDrop},
    thread,
};

use ratatui::{
    DefaultTerminal, Frame,
    crossterm::{
        cursor::Show,
        event::{self, Event, KeyEvent, KeyEventKind},
        execute,
    },
};

use crate::cli::memory;

pub(super) enum Input {
    Key(KeyEvent),
    Resize,
    Lost(io::Error),
    #[cfg(unix)]
    Signal(i32),
}

/// Ratatui's own drop would panic on a terminal that has hung up.
pub(super) struct Screen(ManuallyDrop<DefaultTerminal>);

impl Screen {
    /// `listener` is called on other threads, until it returns false.
    pub(super) fn open(
        listener: impl Fn(Input) -> bool + Clone + Send + 'static,
    ) -> io::Result<Self> {
        #[cfg(unix)]
        {
            use signal_hook::{consts::signal::*, iterator::Signals};

            let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
            let listener = listener.clone();
            let listen = move || signals.forever().map(Input::Signal).all(listener);
            thread::Builder::new().spawn(listen)?;
        }
        let screen = Self(take_over()?);
        memory::before_exit(|| {
            // It stays locked, so that no other thread draws after this.
            mem::forget(io::stdout().lock());
            give_back();
        });
        // Not in the loop that draws: crossterm never returns from a terminal that has hung up.
        let inputs = std::iter::repeat_with(event::read).filter_map(|event| match event {
            Ok(Event::Key(key)) => (key.kind != KeyEventKind::Release).then_some(Input::Key(key)),
            Ok(Event::Resize(..)) => Some(Input::Resize),
            Ok(_) => None,
            Err(cause) => Some(Input::Lost(cause)),
        });
        thread::Builder::new().spawn(move || { inputs }.all(listener))?;
        Ok(screen)
    }

    pub(super) fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.0.draw(draw).map(drop)
    }

    /// Ctrl-Z, which a raw terminal passes on as a key.
    pub(super) fn suspend(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        self.obey(signal_hook::consts::SIGTSTP)?;
        Ok(())
    }

    /// Does what `signal` does to any program, but with the terminal as it was found.
    #[cfg(unix)]
    pub(super) fn obey(&mut self, signal: i32) -> io::Result<()> {
        give_back();
        signal_hook::low_level::emulate_default_handler(signal)?;
        self.0 = take_over()?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

/// This also sets a hook that gives the terminal back before a panic's message.
fn take_over() -> io::Result<ManuallyDrop<DefaultTerminal>> {
    let terminal = ratatui::try_init().inspect_err(|_| give_back());
    terminal.map(ManuallyDrop::new)
}

fn give_back() {
    // It fails only if the terminal is gone.
    let _ = ratatui::try_restore();
    let _ = execute!(io::stdout(), Show);
}
