//! Carries protocol messages over a pipe or a WebSocket.

use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::Connection;

/// Messages end with a NUL byte. `why_closed` runs once the engine has hung up.
pub fn over_pipe(
    (mut writer, reader): (pipe::Sender, pipe::Receiver),
    why_closed: impl Future<Output = String> + Send + 'static,
) -> Connection {
    let (connection, mut messages, inbox) = Connection::new();
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while messages.recv_many(&mut batch, 256).await > 0 {
            batch.push(String::new());
            if writer.write_all(batch.join("\0").as_bytes()).await.is_err() {
                break;
            }
            batch.clear();
        }
    });
    tokio::spawn(async move {
        let mut incoming = BufReader::with_capacity(1 << 16, reader).split(0);
        while let Ok(Some(message)) = incoming.next_segment().await {
            inbox.receive(&message);
        }
        inbox.close(why_closed.await);
    });
    connection
}

pub async fn over_websocket(
    url: &str,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    why_closed: impl Future<Output = String> + Send + 'static,
) -> Result<Connection, Error> {
    let config = WebSocketConfig::default().read_buffer_size(1 << 14).max_message_size(None).max_frame_size(None);
    let (socket, _) = tokio_tungstenite::client_async_with_config(url, stream, Some(config)).await?;
    let (connection, mut messages, inbox) = Connection::new();
    let (mut writer, mut reader) = socket.split();
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while messages.recv_many(&mut batch, 256).await > 0 {
            let mut frames = futures_util::stream::iter(batch.drain(..).map(|text| Ok(Message::text(text))));
            if writer.send_all(&mut frames).await.is_err() {
                break;
            }
        }
        let _ = writer.close().await;
    });
    tokio::spawn(async move {
        while let Some(Ok(message)) = reader.next().await {
            inbox.receive(&message.into_data());
        }
        inbox.close(why_closed.await);
    });
    Ok(connection)
}
