//! Asks why a service is slow. Its requests mostly wait, so the time that they run says little.
//!
//! Three things are wrong with it, and the report ends by naming each: `search` is slow, `checkout`
//! queues for a lock, and one request meets a slow query.
//!
//! ```sh
//! cargo run --example service
//! TIMETREE=view=slowest,focus=request cargo run --example service
//! ```

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Mutex,
    task::JoinSet,
    time::{sleep, timeout},
};
use tracing::{Instrument, info_span, instrument};

const BURSTS: u64 = 12;
const REQUESTS_PER_BURST: u64 = 8;
const UNLUCKY_REQUEST: u64 = 42;

/// The number of orders so far.
type Ledger = Mutex<u64>;

#[tokio::main(worker_threads = 2)]
async fn main() -> Result<(), tracing_timetree::Error> {
    let timing = tracing_timetree::builder().with_settings("capture=id")?;
    timing.with_env().init();
    println!("took {} orders", serve().await);
    Ok(())
}

pub async fn serve() -> u64 {
    let ledger = Arc::new(Ledger::default());
    for burst in 0..BURSTS {
        let ids = (1..=REQUESTS_PER_BURST).map(|place| burst * REQUESTS_PER_BURST + place);
        let requests: JoinSet<()> = ids.map(|id| request(id, Arc::clone(&ledger))).collect();
        requests.join_all().await;
    }
    *ledger.lock().await
}

#[instrument(skip(ledger))]
async fn request(id: u64, ledger: Arc<Ledger>) {
    auth().await;
    // The page can do without its adverts.
    let adverts = timeout(ms(20), adverts(id));
    let _ = tokio::join!(load_user(id), search(), adverts);
    checkout(&ledger).await;
    // Nobody waits for this task, so it costs the request nothing.
    tokio::spawn(sleep(ms(30)).instrument(info_span!("audit")));
}

#[instrument]
async fn auth() {
    sleep(ms(3)).await;
}

#[instrument(skip_all)]
async fn load_user(id: u64) {
    let takes = if id == UNLUCKY_REQUEST { 600 } else { 6 };
    sleep(ms(takes)).instrument(info_span!("query")).await;
}

#[instrument]
async fn search() {
    sleep(ms(60)).await;
}

#[instrument(skip_all)]
async fn adverts(id: u64) {
    let takes = if id.is_multiple_of(4) { 5_000 } else { 10 };
    sleep(ms(takes)).await;
}

/// Holds the lock while it writes, so the requests of a burst take turns.
#[instrument(skip_all)]
async fn checkout(ledger: &Ledger) {
    let mut orders = ledger.lock().await;
    sleep(ms(4)).instrument(info_span!("write")).await;
    *orders += 1;
}

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}
