//! The screen, on ratatui's test back end.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, SystemTime},
};

use ratatui::{
    Terminal,
    backend::TestBackend,
    crossterm::event::KeyCode::{self, *},
    style::Modifier,
};
use tracing::{Span, info_span};

use super::{
    draw,
    explorer::{Explorer, Next},
    follow::{Follower, News, Saved},
};
use crate::Profile;

/// Two saves, a second apart. Before the first, one query takes 900 ms; then ten take 1 to 10 ms.
fn saves() -> [Profile; 2] {
    let worker = thread::Builder::new().name("worker".to_owned());
    worker.spawn(serve).unwrap().join().unwrap()
}

fn serve() -> [Profile; 2] {
    let now = Arc::new(AtomicU64::new(0));
    let clock = Arc::clone(&now);
    let builder = crate::builder().with_clock(move || clock.load(Relaxed) * 1_000_000);
    let subscriber = (builder.with_settings("quiet,capture=id").unwrap()).subscriber();
    let handle = subscriber.handle();
    let _default = tracing::subscriber::set_default(subscriber);
    let spend = |span: Span, millis| span.in_scope(|| now.fetch_add(millis, Relaxed));
    let request = |id: u64| {
        let _request = info_span!("request", id).entered();
        spend(info_span!("auth"), 2);
        info_span!("db").in_scope(|| spend(info_span!("query"), id));
    };
    request(900);
    spend(info_span!("flush\x1b[2J"), 98);
    let first = handle.snapshot();
    (1..=10).for_each(request);
    now.store(2_000, Relaxed);
    [first, handle.snapshot()]
}

struct Reader {
    explorer: Explorer,
    terminal: Terminal<TestBackend>,
}

impl Reader {
    fn of(profiles: impl IntoIterator<Item = Profile>) -> Self {
        let mut reader = Self {
            explorer: Explorer::new("live.json".into(), "color=always".parse().unwrap()),
            terminal: Terminal::new(TestBackend::new(80, 24)).unwrap(),
        };
        profiles
            .into_iter()
            .for_each(|profile| reader.save(profile));
        reader
    }

    fn save(&mut self, profile: Profile) {
        let at = SystemTime::UNIX_EPOCH;
        self.explorer.take(News::Saved(Saved { profile, at }));
    }

    fn press(&mut self, keys: impl IntoIterator<Item = KeyCode>) -> &mut Self {
        for key in keys {
            self.screen();
            assert_eq!(self.explorer.press(key.into()), Next::GoOn);
        }
        self
    }

    fn type_in(&mut self, text: &str) -> &mut Self {
        self.press(text.chars().map(Char))
    }

    fn screen(&mut self) -> String {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(3);
        let explorer = &mut self.explorer;
        (self.terminal.draw(|frame| draw::all(frame, explorer, now))).unwrap();
        let buffer = self.terminal.backend().buffer();
        let lines = buffer.content.chunks(buffer.area.width.max(1).into());
        let text = lines.map(|line| line.iter().map(|cell| cell.symbol()).collect::<String>());
        text.map(|line| line.trim_end().to_owned() + "\n").collect()
    }

    /// The first letters of the rows' names, with their signs. The selected one is in brackets.
    fn rows(&mut self) -> String {
        let screen = self.screen();
        let buffer = self.terminal.backend().buffer();
        let lines = (0..).zip(screen.lines()).skip(2);
        let names = lines.map_while(|(y, line)| {
            let name = line.split_once('|')?.0.split('\\').next()?.replace(' ', "");
            Some(match buffer[(0, y)].modifier.contains(Modifier::REVERSED) {
                true => format!("[{name}]"),
                false => name,
            })
        });
        names.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "no {text:?} in:\n{screen}");
        self
    }
}

#[test]
fn the_whole_run_and_the_last_interval() {
    let mut reader = Reader::of(saves());
    insta::assert_snapshot!("whole_run", reader.screen());
    insta::assert_snapshot!("interval", reader.type_in("i2").screen());
    reader.type_in("i").sees("id=900");
}

#[test]
fn rows_fold_and_unfold() {
    let mut reader = Reader::of(saves());
    let steps = [
        (Down, "▾request [auth] ▾db query flush"),
        (Right, "▾request [auth] ▾db query flush"),
        (Down, "▾request auth [▾db] query flush"),
        (Right, "▾request auth ▾db [query] flush"),
        (Left, "▾request auth [▾db] query flush"),
        (Left, "▾request auth [▸db] flush"),
        (Down, "▾request auth ▸db [flush]"),
        (Up, "▾request auth [▸db] flush"),
        (Char('-'), "[▸request] flush"),
        (Char(' '), "▾request auth [▸db] flush"),
        (Char('+'), "▾request auth [▾db] query flush"),
        (Home, "[▾request] auth ▾db query flush"),
        (PageDown, "▾request auth ▾db query [flush]"),
    ];
    for (key, rows) in steps {
        assert_eq!(reader.press([key]).rows(), rows, "after {key}");
    }
}

#[test]
fn the_place_outlasts_a_sort_and_a_new_save() {
    let [first, second] = saves();
    let mut reader = Reader::of([first]);
    reader.type_in("jj s").sees("sort=time").save(second);
    assert_eq!(reader.rows(), "▾request [▸db] auth flush");
    reader.type_in("SS").sees("sort=name");
    assert_eq!(reader.rows(), "flush ▾request auth [▸db]");
}

#[test]
fn a_search_unfolds_its_matches_and_can_be_taken_back() {
    let mut reader = Reader::of(saves());
    reader.type_in("-/QUER").sees("/QUER  1 match");
    assert_eq!(reader.rows(), "▾request auth ▾db [query] flush");
    assert_eq!(reader.press([Esc]).rows(), "[▸request] flush");
    reader.type_in("/qu").press([Enter]).sees("2 matches");
    for (key, row) in [("n", "[query]"), ("n", "[▾request]"), ("N", "[query]")] {
        assert!(reader.type_in(key).rows().contains(row));
    }
    reader.type_in("/nothing").sees("0 matches");
}

#[test]
fn a_zoomed_pane_scrolls_and_help_lists_the_keys() {
    let mut reader = Reader::of(saves());
    reader.press([Tab, Enter]).sees("1. ").sees("more lines)");
    let end = reader.press([End]).sees("5. ").screen();
    assert!(
        !end.contains("id=900") && !end.contains("more lines)"),
        "{end}"
    );
    reader.press([Esc]).type_in("?").sees("Fold or unfold all");
    reader.press([Esc]).sees("Location");
    assert_eq!(reader.explorer.press(Char('q').into()), Next::Quit);
}

#[test]
fn an_interval_needs_two_saves_of_one_recording() {
    let [first, second] = saves();
    let mut reader = Reader::of([first]);
    reader
        .type_in("i")
        .sees("takes two saves")
        .save(second.clone());
    reader.sees("Calls/s").save(second);
    let [_, restarted] = saves();
    reader.type_in("p").save(restarted);
    reader.sees("PAUSED").sees("Calls/s");
    reader.type_in("p").sees("takes two saves");
}

#[test]
fn any_keys_at_any_size_draw_only_text() {
    let mut rng = fastrand::Rng::with_seed(1);
    let special = [Enter, Esc, Tab, BackTab, PageUp, PageDown, Backspace];
    let keys: Vec<KeyCode> = "jkhlgG -+sS/nNip1239?解"
        .chars()
        .map(Char)
        .chain(special)
        .collect();
    for mut reader in [Reader::of(saves()), Reader::of([])] {
        for _ in 0..150 {
            let (width, height) = (rng.u16(0..90), rng.u16(0..30));
            reader.terminal.backend_mut().resize(width, height);
            let screen = reader.press(rng.choice(&keys).copied()).screen();
            assert!(!screen.contains(|c: char| c.is_control() && c != '\n'));
        }
    }
    Reader::of(saves()).sees(r"flush\u{1b}[2J");
}

#[test]
fn a_file_may_come_late_go_and_be_broken() {
    let (directory, [first, second]) = (tempfile::tempdir().unwrap(), saves());
    let path = directory.path().join("live.json");
    let (mut follower, news) = Follower::start(&path).unwrap();
    let mut reader = Reader::of([]);
    news.into_iter().for_each(|news| reader.explorer.take(news));
    reader.sees("live.json: no profile is there; waiting");
    let mut after = |change: &dyn Fn() -> std::io::Result<()>, text| {
        change().unwrap();
        reader.explorer.take(follower.look().unwrap());
        assert!(follower.look().is_none());
        reader.sees(text).sees("request");
    };
    after(&|| first.save(&path), "Total 1.000 s");
    after(&|| fs::remove_file(&path), "last good save: no profile");
    after(
        &|| fs::write(&path, "{"),
        "last good save: the file is truncated",
    );
    after(&|| second.save(&path), "Total 2.000 s");
    reader.type_in("i").sees("Total 1.000 s");
}

#[test]
fn a_directory_has_an_interval_from_the_start() {
    let directory = tempfile::tempdir().unwrap();
    for (name, save) in ["1.json", "2.json"].into_iter().zip(saves()) {
        save.save(directory.path().join(name)).unwrap();
    }
    let mut reader = Reader::of([]);
    let (_, news) = Follower::start(directory.path()).unwrap();
    news.into_iter().for_each(|news| reader.explorer.take(news));
    reader.sees("Total 2.000 s").type_in("i").sees("Calls/s");
}

#[test]
fn cancelled_calls_have_their_line() {
    let call = r#"{"finished":{"count":1,"sum_ns":7,"min_ns":7,"max_ns":7,"buckets":[[7,1]]}}"#;
    let file = format!(
        r#"{{"format":"timetree","version":1,"total_ns":7,"rows":[{{"name":"request","calls":1,
            "time_ns":7,"self_ns":7,"latency":{call},"cancelled":{call}}}]}}"#
    );
    let screen = Reader::of([Profile::read(file.as_bytes()).unwrap()]).screen();
    assert!(screen.contains("    (cancelled) "), "{screen}");
}

#[test]
fn a_service_opens_on_its_summary_and_its_findings() {
    let now = Arc::new(AtomicU64::new(0));
    let clock = Arc::clone(&now);
    let builder = crate::builder().with_clock(move || clock.load(Relaxed) * 1_000_000);
    let subscriber = builder.with_settings("quiet").unwrap().subscriber();
    let handle = subscriber.handle();
    let _default = tracing::subscriber::set_default(subscriber);
    for id in 0..100 {
        let _request = info_span!("request", otel.name = "GET /feed").entered();
        info_span!("query").in_scope(|| now.fetch_add(20, Relaxed));
        if id % 25 == 7 {
            info_span!("rebuild").in_scope(|| now.fetch_add(146, Relaxed));
        }
    }
    let mut reader = Reader::of([handle.snapshot()]);
    insta::assert_snapshot!("service", reader.screen());
    reader
        .press([Down, Char('5')])
        .sees("|    usual |     slow |");
    reader.save(handle.snapshot());
    reader.sees("rebuild |          | 146.0 ms |");
}
