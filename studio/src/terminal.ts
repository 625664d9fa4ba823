// A bundle of its own, loaded when the terminal is first opened.
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";

export function attach(host: HTMLElement, socket: WebSocket) {
  const style = getComputedStyle(host);
  const terminal = new Terminal({ fontFamily: style.getPropertyValue("--mono"), fontSize: 13, scrollback: 5000, screenReaderMode: true, minimumContrastRatio: 4.5 });
  const fit = new FitAddon();
  const typed: Uint8Array<ArrayBuffer>[] = [];
  const flush = () => socket.readyState === WebSocket.OPEN && typed.splice(0).forEach((bytes) => socket.send(bytes));
  const resize = () => {
    if (host.clientHeight > 0) fit.fit();
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify([terminal.cols, terminal.rows]));
  };
  const observer = new ResizeObserver(resize);
  terminal.loadAddon(fit);
  terminal.open(host);
  observer.observe(host);
  terminal.onData((text) => (typed.push(new TextEncoder().encode(text)), flush()));
  socket.binaryType = "arraybuffer";
  socket.addEventListener("open", () => (resize(), flush()));
  socket.addEventListener("message", ({ data }) => terminal.write(new Uint8Array(data)));
  return {
    focus: () => terminal.focus(),
    recolour() {
      const [background, foreground, selectionBackground] = ["--surface", "--text", "--selection"].map((name) => style.getPropertyValue(name));
      terminal.options.theme = { background, foreground, selectionBackground, cursor: foreground, cursorAccent: background };
    },
    close() {
      observer.disconnect();
      socket.close();
      terminal.dispose();
    },
  };
}
