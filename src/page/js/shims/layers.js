// Dialogs and popovers: opening, Escape, clicks outside, and the buttons and forms that work them.

/** @param {HTMLElement} layer */
function leaveTopLayer(layer) {
  topLayer = topLayer.filter((other) => other !== layer);
}

const { showModal: nativeShowModal, close: nativeCloseDialog } = HTMLDialogElement.prototype;
HTMLDialogElement.prototype.showModal = function showModal() {
  const wasOpen = this.open;
  if (!wasOpen) hidePopoversExcept(this);
  nativeShowModal.call(this);
  if (!wasOpen && this.open) topLayer = [...topLayer.filter((other) => other !== this), this];
};
HTMLDialogElement.prototype.close = function close(...args) {
  nativeCloseDialog.apply(this, args);
  if (!this.open) leaveTopLayer(this);
};

supply(HTMLDialogElement.prototype, {
  /** @param {string} [value] */
  requestClose(value) {
    if (this.open && fire(this, 'cancel', { cancelable: true })) this.close(value);
  },
  get closedBy() {
    const asked = this.getAttribute('closedby')?.toLowerCase();
    return /^(any|closerequest|none)$/.test(asked) ? asked : topLayer.includes(this) ? 'closerequest' : 'none';
  },
});

defaultAction('submit', (event, form) => {
  const method = event.submitter?.getAttribute('formmethod') ?? form.getAttribute('method');
  if (method?.toLowerCase() !== 'dialog') return false;
  form.closest('dialog')?.close(event.submitter?.getAttribute('value') ?? undefined);
  return true;
});

/** What had the focus, and what opened each open popover. @type {WeakMap<Element, { focused: Element | null, source?: Element }>} */
const openPopovers = new WeakMap();

/** @param {HTMLElement} popover @param {string} type @param {boolean} opening */
function fireToggle(popover, type, opening) {
  const [oldState, newState] = opening ? ['closed', 'open'] : ['open', 'closed'];
  return popover.dispatchEvent(new ToggleEvent(type, { oldState, newState, cancelable: opening && type === 'beforetoggle' }));
}

/** @param {HTMLElement} popover @param {boolean} open @param {Element} [source] */
function setPopover(popover, open, source) {
  if (!popover.popover) throw new DOMException('Not a popover.', 'NotSupportedError');
  if (open && !popover.isConnected) throw new DOMException('The popover is not connected.', 'InvalidStateError');
  const opened = openPopovers.get(popover);
  if (open === Boolean(opened) || !fireToggle(popover, 'beforetoggle', open)) return;
  leaveTopLayer(popover);
  if (open) {
    if (popover.popover === 'auto') hidePopoversExcept(popover, source);
    openPopovers.set(popover, { focused: focusedElement(), source });
    topLayer.push(popover);
  } else {
    openPopovers.delete(popover);
    for (const inner of topLayer) if (popover.contains(openPopovers.get(inner)?.source ?? inner) && openPopovers.has(inner)) setPopover(inner, false);
    if (popover.contains(focusedElement())) /** @type {HTMLElement | null} */ (opened?.focused)?.focus();
  }
  engine.setState(popover, 'popover-open', open);
  if (open) /** @type {HTMLElement | null} */ (popover.querySelector('[autofocus]'))?.focus();
  setTimeout(() => fireToggle(popover, 'toggle', open));
}

/** Hides the automatic popovers that hold none of the elements, directly or through another's opener. @param {...(Element | undefined)} kept */
function hidePopoversExcept(...kept) {
  for (const layer of topLayer.toReversed()) {
    if (!openPopovers.has(layer) || layer.popover === 'manual') continue;
    if (kept.some((element) => element && holds(layer, element))) kept.push(layer, openPopovers.get(layer)?.source);
    else setPopover(layer, false);
  }
}

/** @param {Element} element @param {string} attribute */
const namedBy = (element, attribute) => /** @type {HTMLElement | undefined} */ (referencedBy(element, attribute)[0]);

supply(HTMLElement.prototype, {
  get popover() {
    const kind = this.getAttribute('popover')?.toLowerCase() ?? null;
    return kind === '' ? 'auto' : kind === null || /^(auto|hint)$/.test(kind) ? kind : 'manual';
  },
  set popover(kind) {
    if (kind === null) this.removeAttribute('popover');
    else this.setAttribute('popover', kind);
  },
  /** @param {{ source?: Element }} [options] */
  showPopover(options) {
    setPopover(this, true, options?.source);
  },
  hidePopover() {
    setPopover(this, false);
  },
  /** @param {boolean | { force?: boolean, source?: Element }} [options] */
  togglePopover(options) {
    const { force, source } = typeof options === 'boolean' ? { force: options, source: undefined } : (options ?? {});
    setPopover(this, force ?? !openPopovers.has(this), source);
    return openPopovers.has(this);
  },
});

/** @type {WeakMap<Element, HTMLElement | null>} */
const popoverTargets = new WeakMap();
for (const { prototype } of [HTMLButtonElement, HTMLInputElement]) {
  supply(prototype, {
    get popoverTargetElement() {
      return popoverTargets.get(this) ?? namedBy(this, 'popovertarget') ?? null;
    },
    set popoverTargetElement(popover) {
      popoverTargets.set(this, popover);
    },
  });
}

/** The button around `target`, the element that it works, and how. @param {Element} target */
function invocation(target) {
  const button = /** @type {HTMLButtonElement | undefined} */ (lineage(target).find((outer) => is(outer, 'button', 'input')));
  if (!button || (button.form && button.type === 'submit')) return undefined;
  const commanded = namedBy(button, 'commandfor');
  const command = commanded ? button.getAttribute('command') : `${button.getAttribute('popovertargetaction') ?? 'toggle'}-popover`;
  const worked = /** @type {HTMLElement | null} */ (commanded ?? button.popoverTargetElement);
  return worked ? { button, worked, command: (command?.startsWith('--') ? command : command?.toLowerCase()) ?? '', announced: Boolean(commanded) } : undefined;
}

defaultAction('click', (_, target) => {
  const { button, worked, command = '', announced } = invocation(target) ?? {};
  const custom = command.startsWith('--');
  if (!button || !worked || !(custom || (worked.popover ? /^(toggle|show|hide)-popover$/ : /^(show-modal|close|request-close)$/).test(command))) return false;
  if (announced && !worked.dispatchEvent(Object.assign(new Event('command', { cancelable: true }), { command, source: button }))) return true;
  if (custom) return true;
  const value = button.getAttribute('value') ?? undefined;
  if (worked.popover) setPopover(worked, command === 'toggle-popover' ? !openPopovers.has(worked) : command === 'show-popover', button);
  else if (!is(worked, 'dialog')) return false;
  else if (command === 'show-modal') worked.showModal();
  else worked[command === 'close' ? 'close' : 'requestClose'](value);
  return true;
});

addEventListener('pointerup', (event) => {
  const [target] = event.composedPath();
  if (topLayer.length && isElement(target) && isFromUser(event)) hidePopoversExcept(target, invocation(target)?.worked);
}, true);

defaultAction('keydown', ({ key }) => {
  if (key !== 'Escape') return;
  const layer = topLayer.findLast((one) => one.isConnected && (openPopovers.has(one) ? one.popover !== 'manual' : one.hasAttribute('open')));
  if (layer && openPopovers.has(layer)) setPopover(layer, false);
  else if (is(layer, 'dialog') && layer.closedBy !== 'none') layer.requestClose();
});
