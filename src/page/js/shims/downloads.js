// Tells Rust when a link starts to save a file, so that the step that clicked it can wait for the file.

/** Says whether the engine's script took the download over. @param {EventTarget | undefined} link */
function noteDownload(link) {
  if (!is(link, 'a') || !link.hasAttribute('download') || !link.href) return false;
  if (link.origin !== location.origin && !/^(blob|data):/.test(link.href)) return false;
  signal({ saving: link.getAttribute('download') });
  if (engine.savesLinks) return false;
  const fallback = link.href.startsWith('http') ? decodeURIComponent(link.pathname.split('/').pop() ?? '') : '';
  fetch(link.href).then(async (response) => {
    if (!response.ok) return;
    const named = /filename="?([^";]+)/i.exec(response.headers.get('content-disposition') ?? '')?.[1];
    const bytes = /** @type {any} */ (new Uint8Array(await response.arrayBuffer()));
    signal({ download: { name: named || link.getAttribute('download') || fallback, base64: bytes.toBase64() } });
  });
  return true;
}

defaultAction('click', (_, target) => noteDownload(lineage(target).find((outer) => is(outer, 'a'))));

// The click of a link that is not in the page never reaches the window.
const { click: nativeClick } = HTMLElement.prototype;
const { dispatchEvent: nativeDispatch } = EventTarget.prototype;
Object.assign(HTMLAnchorElement.prototype, {
  /** @this {HTMLAnchorElement} */
  click() {
    if (this.isConnected || !noteDownload(this)) nativeClick.call(this);
  },
  /** @this {HTMLAnchorElement} @param {Event} event */
  dispatchEvent(event) {
    return (event.type === 'click' && !this.isConnected && noteDownload(this)) || nativeDispatch.call(this, event);
  },
});
