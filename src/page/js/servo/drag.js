// HTML drag and drop, which Servo lacks.

class ShimDragEvent extends MouseEvent {
  /** @param {string} type @param {DragEventInit} [init] */
  constructor(type, init) {
    super(type, init);
    this.dataTransfer = init?.dataTransfer ?? null;
  }
}
supply(window, { DragEvent: ShimDragEvent });

supply(HTMLElement.prototype, {
  get draggable() {
    const asked = this.getAttribute('draggable')?.toLowerCase();
    return asked === 'true' || (asked !== 'false' && this.matches('img, a[href]'));
  },
  set draggable(value) {
    this.setAttribute('draggable', String(Boolean(value)));
  },
});

/** @type {{ pressed: Element, from: MouseEvent, source?: Element, data?: DataTransfer, over?: Element, accepted?: boolean } | undefined} */
let dragging;

/** Says whether the page let the event's default stand. @param {Element} target @param {string} type @param {MouseEvent} pointer */
function fireDrag(target, type, { clientX, clientY, screenX, screenY }) {
  const init = { bubbles: true, composed: true, cancelable: !/leave|end/.test(type), clientX, clientY, screenX, screenY, buttons: 1, view: window };
  const event = new ShimDragEvent(type, { ...init, dataTransfer: dragging?.data });
  return target.dispatchEvent(event);
}

/** @param {NonNullable<typeof dragging>} drag @param {MouseEvent} event */
function startDrag(drag, event) {
  if (Math.hypot(event.clientX - drag.from.clientX, event.clientY - drag.from.clientY) < 4) return;
  const source = lineage(drag.pressed).find((outer) => /** @type {HTMLElement} */ (outer).draggable);
  drag.data = new DataTransfer();
  if (source && fireDrag(source, 'dragstart', drag.from)) {
    drag.source = source;
    drag.pressed.dispatchEvent(new PointerEvent('pointercancel', { bubbles: true, composed: true, pointerType: 'mouse', isPrimary: true }));
  } else dragging = undefined;
}

defaultAction('mousedown', (from, pressed) => {
  if (from.isTrusted && from.button === 0) dragging = { pressed, from };
});

for (const type of /** @type {const} */ (['pointermove', 'mousemove', 'pointerup', 'mouseup', 'click'])) {
  addEventListener(type, (event) => {
    const drag = dragging;
    const [target] = event.composedPath();
    if (!drag || !event.isTrusted || !isElement(target)) return;
    if (type === 'mousemove' && !drag.source) startDrag(drag, event);
    if (type === 'mouseup' && !drag.source) dragging = undefined;
    if (!drag.source) return;
    // During a drag the page hears only drag events.
    event.stopImmediatePropagation();
    if (type === 'click') event.preventDefault();
    if (type === 'mousemove') {
      fireDrag(drag.source, 'drag', event);
      if (target !== drag.over) fireDrag(target, 'dragenter', event);
      if (drag.over && target !== drag.over) fireDrag(drag.over, 'dragleave', event);
      drag.over = target;
      drag.accepted = !fireDrag(target, 'dragover', event);
    } else if (type === 'mouseup') {
      if (drag.over) fireDrag(drag.over, drag.accepted ? 'drop' : 'dragleave', event);
      fireDrag(drag.source, 'dragend', event);
      nativeSetTimeout(() => (dragging = undefined));
    }
  }, true);
}
