//! Chromium takes extra CA roots from nowhere but the NSS database in its home folder.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

/// Trusts each DER certificate for web sites.
pub(super) fn trust(home: &Path, roots: &[Vec<u8>]) -> io::Result<()> {
    if roots.is_empty() {
        return Ok(());
    }
    let folder = home.join(".pki/nssdb");
    std::fs::create_dir_all(&folder)?;
    let certutil = |arguments: &[&str], input: &[u8]| {
        let mut command = Command::new("certutil");
        command.args(["-d", "sql:."]).args(arguments).current_dir(&folder);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        child.stdin.take().map(|mut stdin| stdin.write_all(input)).transpose()?;
        let output = child.wait_with_output()?;
        if output.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&output.stderr))) }
    };
    let filled = certutil(&["-N", "--empty-password"], &[]).and_then(|()| {
        let mut numbered = roots.iter().enumerate();
        numbered.try_for_each(|(index, root)| certutil(&["-A", "-t", "CP,,", "-n", &format!("root {index}")], root))
    });
    filled.map_err(|error| {
        io::Error::other(format!(
            "Chromium needs NSS's certutil to trust RUNNER_CA_CERT, and that failed ({error}); \
             install libnss3-tools (nss-tools on Red Hat), or use --engine servo"
        ))
    })
}
