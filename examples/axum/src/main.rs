//! A shop on axum and SQLite. It has no span of its own for a request or a query.
//!
//! ```sh
//! cargo run --release --manifest-path examples/axum/Cargo.toml
//! curl 'localhost:3000/users/[1-200]'
//! ```
//!
//! Ctrl-C prints the report. Meanwhile <http://localhost:3000/timetree#refresh=5> shows it as a page, and
//! `/metrics` has it for Prometheus. `PORT` sets the port; 0 takes a free one.
//!
//! `shop.rs` has three routes with a fault each, for the report to find.

mod profile;
mod shop;

use std::{env, error::Error, net::Ipv4Addr};

use tokio::net::TcpListener;
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
use tracing_timetree::RequestLayer;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let timing = tracing_timetree::layer();
    let handle = timing.handle();
    tracing_subscriber::registry()
        .with(fmt::layer().with_filter(LevelFilter::INFO))
        .with(timing)
        .init();

    let app = shop::routes().await?.layer(RequestLayer::new());
    // These come after the layer, so that looking at the profile adds nothing to it.
    let app = app.merge(profile::routes(handle.clone()));
    // The report is to be of the requests, and not of filling the database.
    handle.reset();

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, app).await?)
}
