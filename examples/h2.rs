//! Profiles code that knows nothing of us: an `h2` client and server on loopback, by h2's own spans.
//!
//! The handler awaits 50 ms, which is nearly all of its latency and none of its Time. The client's
//! `request` waits for that in no child: the server's spans are not its descendants.
//!
//! ```sh
//! cargo run --release --example h2
//! TIMETREE_FILTER=info cargo run --release --example h2
//! ```

use std::{error::Error, net::SocketAddr, time::Duration};

use bytes::Bytes;
use h2::{client::SendRequest, server::SendResponse};
use http::{Request, Response};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tracing::instrument;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CLIENT_TASKS: usize = 20;
const REQUESTS_PER_TASK: usize = 5;

#[tokio::main(worker_threads = 2)]
async fn main() -> Result<()> {
    // Both ends have a span named `Connection`; only its field `peer` tells them apart.
    tracing_timetree::builder()
        .with_field("peer")
        .with_env()
        .init();

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let server = tokio::spawn(serve(listener));
    let received = run_client(address).await?;
    server.await??;
    println!("received {received} bytes");
    Ok(())
}

async fn serve(listener: TcpListener) -> Result<()> {
    let (socket, _) = listener.accept().await?;
    socket.set_nodelay(true)?;
    let mut connection = h2::server::handshake(socket).await?;
    while let Some(Ok((_, respond))) = connection.accept().await {
        tokio::spawn(handle(respond));
    }
    Ok(())
}

#[instrument(skip_all)]
async fn handle(mut respond: SendResponse<Bytes>) -> Result<()> {
    let body = query_database().await;
    respond
        .send_response(Response::new(()), false)?
        .send_data(body, true)?;
    Ok(())
}

#[instrument]
async fn query_database() -> Bytes {
    tokio::time::sleep(Duration::from_millis(50)).await;
    Bytes::from(vec![b'x'; 2_000])
}

async fn run_client(address: SocketAddr) -> Result<usize> {
    let socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    let (client, connection) = h2::client::handshake(socket).await?;
    let connection = tokio::spawn(connection);

    let mut tasks = JoinSet::<Result<usize>>::new();
    for client in std::iter::repeat_n(client, CLIENT_TASKS) {
        tasks.spawn(async move {
            let mut received = 0;
            for _ in 0..REQUESTS_PER_TASK {
                received += request(client.clone()).await?;
            }
            Ok(received)
        });
    }
    let received = tasks.join_all().await.into_iter().sum();
    connection.await??;
    received
}

#[instrument(skip_all)]
async fn request(client: SendRequest<Bytes>) -> Result<usize> {
    let request = Request::get("http://localhost/").body(())?;
    let (response, _) = client.ready().await?.send_request(request, true)?;
    let mut body = response.await?.into_body();
    let mut received = 0;
    while let Some(chunk) = body.data().await.transpose()? {
        received += chunk.len();
        body.flow_control().release_capacity(chunk.len())?;
    }
    Ok(received)
}
