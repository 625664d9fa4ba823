// Frames are known by their place among the document's `<iframe>` elements: Lightpanda's windows cannot be compared across origins.

/** This frame's element, if the parent is of the same origin. Lightpanda gives it to any frame. */
function friendlyFrame() {
  try {
    return window !== parent && parent.__airstep ? frameElement : null;
  } catch {
    return null;
  }
}

/** @param {Element | null} frame */
const placeOfFrame = (frame) => [...(frame?.ownerDocument.querySelectorAll('iframe') ?? [])].findIndex((one) => one === frame);

/** @param {number} index */
function frameInPlace(index) {
  const frame = document.querySelectorAll('iframe')[index];
  if (!frame) throw new Undecided('the element is in a frame inside a shadow root, which cannot be located');
  return frame;
}

commands.frameIndex = () => ({ index: placeOfFrame(frameElement), foreign: window !== parent && !friendlyFrame() });

commands.frameShown = (/** @type {{ index: number }} */ { index }) => isShown(frameInPlace(index));

commands.throughFrame = (/** @type {{ index: number, point: Point }} */ { index, point }) => {
  const frame = frameInPlace(index);
  const outcome = engine.aimWithoutLayout?.(frame) ?? point;
  return 'blocker' in outcome ? { blocker: `its frame cannot be reached: ${outcome.blocker}` } : { point, doubt: engine.doubt(frame, 'reach', { failing: false }) };
};
