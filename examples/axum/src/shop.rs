//! The shop's routes. `/export`, `/thumbnail` and `/primes` each harm the others.

use std::{sync::Arc, thread, time::Duration};

use axum::{
    Router,
    extract::{Path, State},
    http::StatusCode,
    routing::get,
};
use sqlx::{SqlitePool, sqlite::SqlitePoolOptions};
use tokio::{sync::Mutex, time::sleep};
use tracing::{error, instrument};

const LARGEST_SIEVE: usize = 10_000_000;
const SCHEMA: &str = "
    CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, user INTEGER NOT NULL);
    WITH RECURSIVE ids (id) AS (SELECT 1 UNION SELECT id + 1 FROM ids WHERE id < 1000)
    INSERT INTO users SELECT id, 'user ' || id FROM ids;
";

#[derive(Clone)]
struct Shop {
    database: SqlitePool,
    /// How many cards have been charged.
    ledger: Arc<Mutex<u64>>,
}

pub async fn routes() -> sqlx::Result<Router> {
    // A database in memory goes with its last connection.
    let pool = SqlitePoolOptions::new()
        .idle_timeout(None)
        .max_lifetime(None);
    let database = pool.connect("sqlite::memory:").await?;
    sqlx::raw_sql(SCHEMA).execute(&database).await?;
    let ledger = Arc::default();
    Ok(Router::new()
        .route("/users/{id}", get(user))
        .route("/checkout/{user}", get(checkout))
        .route("/export", get(export))
        .route("/thumbnail", get(async || resize()))
        .route("/primes/{below}", get(primes))
        .fallback(async || StatusCode::NOT_FOUND)
        .with_state(Shop { database, ledger }))
}

async fn user(State(shop): State<Shop>, Path(id): Path<i64>) -> Result<String, StatusCode> {
    let query = sqlx::query_scalar("SELECT name FROM users WHERE id = ?").bind(id);
    let name = query.fetch_optional(&shop.database).await.map_err(failed)?;
    name.ok_or(StatusCode::NOT_FOUND)
}

async fn checkout(State(shop): State<Shop>, Path(user): Path<i64>) -> Result<(), StatusCode> {
    charge_card().await;
    *shop.ledger.lock().await += 1;
    let query = sqlx::query("INSERT INTO orders (user) VALUES (?)").bind(user);
    query.execute(&shop.database).await.map_err(failed)?;
    Ok(())
}

/// Stands in for a call of another service.
#[instrument]
async fn charge_card() {
    sleep(Duration::from_millis(10)).await;
}

/// It holds the ledger while it waits for an upload.
async fn export(State(shop): State<Shop>) -> Result<String, StatusCode> {
    let charges = shop.ledger.lock().await;
    let query = sqlx::query_scalar("SELECT count(*) FROM orders");
    let orders: i64 = query.fetch_one(&shop.database).await.map_err(failed)?;
    sleep(Duration::from_millis(300)).await;
    Ok(format!("{orders} orders, {charges} charges"))
}

/// It blocks the executor's thread.
#[instrument]
fn resize() {
    thread::sleep(Duration::from_millis(150));
}

/// It computes on the executor, which many of these overload.
async fn primes(Path(below): Path<usize>) -> Result<String, StatusCode> {
    if below > LARGEST_SIEVE {
        return Err(StatusCode::BAD_REQUEST);
    }
    charge_card().await;
    Ok(count_primes(below).to_string())
}

#[instrument]
fn count_primes(below: usize) -> usize {
    let mut is_prime = vec![true; below];
    for factor in 2..=below.isqrt() {
        if is_prime[factor] {
            let multiples = (factor * factor..below).step_by(factor);
            multiples.for_each(|multiple| is_prime[multiple] = false);
        }
    }
    is_prime.iter().skip(2).filter(|&&prime| prime).count()
}

fn failed(error: sqlx::Error) -> StatusCode {
    error!(%error);
    StatusCode::INTERNAL_SERVER_ERROR
}
