//! Which user is at the other end of a loopback connection.

use std::net::SocketAddrV4;
use std::os::fd::AsRawFd;

use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket};

const TCP_ESTABLISHED: u8 = 1;

pub(super) enum Peer {
    User(u32),
    /// It has closed its end, and the kernel no longer knows whose it was.
    Gone,
}

/// The owner of the socket that connects `peer` to `local`, or `None` where the kernel will not say.
pub(super) fn identify(peer: SocketAddrV4, local: SocketAddrV4) -> Option<Peer> {
    // The table takes milliseconds to list, so it is only for sandboxes without netlink.
    ask_kernel(peer, local).or_else(|| search_table(peer, local))
}

/// One exact lookup, as in sock_diag(7).
fn ask_kernel(peer: SocketAddrV4, local: SocketAddrV4) -> Option<Peer> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    let mut request = [0; 72];
    // nlmsghdr
    request[..4].copy_from_slice(&72_u32.to_ne_bytes());
    request[4..6].copy_from_slice(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    request[6..8].copy_from_slice(&(libc::NLM_F_REQUEST as u16).to_ne_bytes());
    // inet_diag_req_v2: any state, the two ends, and no cookie
    request[16..18].copy_from_slice(&[libc::AF_INET as u8, libc::IPPROTO_TCP as u8]);
    request[20..24].fill(0xff);
    request[24..26].copy_from_slice(&peer.port().to_be_bytes());
    request[26..28].copy_from_slice(&local.port().to_be_bytes());
    request[28..32].copy_from_slice(&peer.ip().octets());
    request[44..48].copy_from_slice(&local.ip().octets());
    request[64..].fill(0xff);

    let netlink =
        socket(AddressFamily::Netlink, SockType::Datagram, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkSockDiag)
            .ok()?;
    send(netlink.as_raw_fd(), &request, MsgFlags::empty()).ok()?;
    let mut reply = [0; 512];
    let length = recv(netlink.as_raw_fd(), &mut reply, MsgFlags::MSG_DONTWAIT).ok()?;
    if length < 88 || reply[4..6] != SOCK_DIAG_BY_FAMILY.to_ne_bytes() {
        return None;
    }
    // inet_diag_msg: idiag_state and idiag_uid
    let owner = u32::from_ne_bytes(reply[80..84].try_into().ok()?);
    Some(if reply[17] == TCP_ESTABLISHED { Peer::User(owner) } else { Peer::Gone })
}

fn search_table(peer: SocketAddrV4, local: SocketAddrV4) -> Option<Peer> {
    let spell = |end: SocketAddrV4| format!("{:08X}:{:04X}", u32::from_ne_bytes(end.ip().octets()), end.port());
    let wanted = format!("{} {} {TCP_ESTABLISHED:02X} ", spell(peer), spell(local));
    let table = std::fs::read_to_string("/proc/net/tcp").ok()?;
    let owner = table.split_once(&wanted).and_then(|(_, rest)| rest.split_whitespace().nth(3)?.parse().ok());
    Some(owner.map_or(Peer::Gone, Peer::User))
}

#[cfg(test)]
mod tests {
    use std::net::{SocketAddr, TcpListener, TcpStream};

    use super::*;

    #[test]
    fn both_lookups_name_the_owner_until_the_peer_closes() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (SocketAddr::V4(peer), SocketAddr::V4(local)) = (client.local_addr().unwrap(), client.peer_addr().unwrap())
        else {
            panic!("not IPv4");
        };
        let me = nix::unistd::geteuid().as_raw();
        for lookup in [identify, search_table] {
            assert!(matches!(lookup(peer, local), Some(Peer::User(owner)) if owner == me));
        }
        client.shutdown(std::net::Shutdown::Both).unwrap();
        for lookup in [identify, search_table] {
            assert!(matches!(lookup(peer, local), Some(Peer::Gone)));
        }
    }
}
