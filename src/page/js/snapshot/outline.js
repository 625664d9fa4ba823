// The page as a tree of what it says, what can be worked and what holds them.

/** What an element takes from those around it. @typedef {{ pointer: boolean, barred: boolean, muted: boolean, depth: number }} Inherited */

const WORKED_ROLES =
  /^(button|checkbox|combobox|link|menuitem.*|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
const UNREAD_TAGS = new Set(['script', 'style', 'noscript', 'template', 'head', 'title', 'datalist', 'desc']);
/** They change neither an element's role nor its name, handle or state. */
const PLAIN_ATTRIBUTES = new Set(['class', 'style', 'type', 'colspan', 'rowspan', 'data-id']);
const INLINE_DISPLAY = /^(inline|contents|ruby|$)/;
/** Deeper containers are left out, though not what they hold. */
const MAX_CONTAINER_DEPTH = 24;
/** Tells this document from the next at the same address. */
const documentToken = `${Date.now()} ${now()}`;

/** The children that are rendered: a closed `<details>` shows only its summary. @param {Element} element */
function renderedChildren(element) {
  const children = childrenOf(element);
  return is(element, 'details') && !element.open ? children.filter((child) => is(child, 'summary')) : children;
}

/** @param {Element} element */
const listens = (element) => Boolean(/** @type {HTMLElement} */ (element).onclick) || element.getAttribute('draggable') === 'true';

/** What a field holds. Never a password. @param {Element} element @param {string} role */
function fieldValue(element, role) {
  if (is(element, 'input') && element.type === 'file') return [...(element.files ?? [])].map((file) => file.name).join(', ');
  if (is(element, 'input') && /^(range|color)$/.test(element.type)) return element.value;
  if (isField(element)) return role === 'button' ? '' : shownValue(element);
  if (is(element, 'progress', 'meter')) return `${element.value}/${element.max}`;
  if (/^(textbox|searchbox|combobox)$/.test(role)) return readableText(element);
  return element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow') ?? '';
}

/** @param {Element} element */
function statesOf(element) {
  const states = [];
  if (is(element, 'input')) {
    if (element.type === 'password') states.push('password', element.value ? 'filled' : 'empty');
    else if (/^(checkbox|radio)$/.test(element.type)) states.push(element.indeterminate ? 'mixed' : element.checked ? 'checked' : 'unchecked');
    else if (/^(file|date|datetime-local|month|time|week|color)$/.test(element.type)) states.push(element.type);
  }
  if (isTextField(element) && element.readOnly) states.push('readonly');
  if (is(element, 'summary')) states.push(element.parentElement?.hasAttribute('open') ? 'expanded' : 'collapsed');
  if (!element.hasAttributes()) return states;
  for (const name of ['checked', 'pressed', 'selected', 'expanded', 'invalid', 'current']) {
    const value = element.getAttribute(`aria-${name}`);
    const off = name === 'checked' ? 'unchecked' : name === 'expanded' ? 'collapsed' : '';
    const state = value === 'false' ? off : value === 'mixed' ? value : value && name;
    if (state && !states.includes(state)) states.push(state);
  }
  return states;
}

/** @param {Element} root */
function outline(root) {
  const focused = focusedElement();
  const marked = new Set(queryAll('[disabled], [aria-disabled]'));
  /** Controls are numbered first, so that they get the short refs. @type {[Part, Element][]} */
  const unnumbered = [];
  /** They go first, since nothing else matters while one is open. @type {Part[]} */
  const dialogs = [];
  /** @type {(Part | string)[]} */
  let parts = [];
  let text = '';

  const endText = () => {
    const words = text && normalize(text);
    if (words) parts.push(words);
    text = '';
  };

  /** @param {Element} element @param {Inherited} inherited */
  const visitChildren = (element, inherited) => {
    /** @type {boolean | undefined} */
    let visible;
    for (const child of renderedChildren(element)) {
      if (isElement(child)) visit(child, inherited);
      else if (child.nodeType !== Node.TEXT_NODE || inherited.muted) continue;
      else if (!child.nodeValue?.trim()) text += ' ';
      else if ((visible ??= engineOf(element).style(element, 'visibility') === 'visible')) text += child.nodeValue;
    }
  };

  /** What the element holds, apart from what came before. @param {Element} element @param {Inherited} inherited */
  const contentOf = (element, inherited) => {
    endText();
    const before = parts;
    parts = [];
    visitChildren(element, inherited);
    endText();
    const content = parts;
    parts = before;
    return content;
  };

  /** @param {Element} element @param {string} role @param {string} name @returns {Part} */
  const add = (element, role, name) => {
    endText();
    const part = { role, name: name || undefined, handle: handleOf(element) || undefined };
    parts.push(part);
    return part;
  };

  /** `tapped` differs for a hidden box that its label stands for. @param {Element} element @param {string} role @param {Inherited} inherited */
  const addControl = (element, role, inherited, tapped = element) => {
    const name = role === 'clickable' ? nameOf(element, 'button') : nameOf(element, role);
    const part = add(element, role, name);
    const states = statesOf(element);
    if ((inherited.barred || marked.has(element)) && !isEnabled(element)) states.push('disabled');
    if (element === focused) states.push('focused');
    part.ref = refOf(tapped);
    if (role !== 'button' || is(element, 'input')) part.value = fieldValue(element, role) || undefined;
    if (states.length) part.states = states;
    if (is(element, 'select')) part.options = [...element.options].filter((option) => !option.hidden).map(labelOfOption);
  };

  /** @param {Element} element @param {string} kind @param {Inherited} inherited @param {boolean} clickable */
  const addContainer = (element, kind, inherited, clickable) => {
    const content = is(element, 'iframe') ? element.contentDocument?.body : element;
    const children = content ? contentOf(content, { ...inherited, depth: inherited.depth + 1 }) : [];
    if (!children.some(Boolean)) return;
    if (kind === 'list' && children.every((child) => typeof child === 'string' || child.role !== 'row')) {
      for (const child of children) parts.push(child);
      return;
    }
    const [first] = children;
    const part = add(element, kind, kind === 'row' && first && typeof first === 'string' ? first : containerName(element, kind));
    part.children = children;
    if (kind === 'row' && element.getAttribute('aria-selected') === 'true') part.states = ['selected'];
    if (kind === 'row' && is(element, 'tr') && is(element.lastElementChild, 'th')) part.states = ['header'];
    if (kind !== 'row') unnumbered.push([part, element]);
    else if (clickable) part.ref = refOf(element);
    if (kind === 'dialog') dialogs.push(.../** @type {Part[]} */ (parts.splice(-1)));
  };

  /** Says whether the element was of note in itself. @param {Element} element @param {string} role @param {Inherited} inherited @param {boolean} clickable */
  const addLeaf = (element, role, inherited, clickable) => {
    const worked = isField(element) || WORKED_ROLES.test(role);
    const graphic = is(element, 'canvas', 'video', 'audio') || /^(img|progressbar|meter)$/.test(role);
    if (!worked && !clickable && !graphic && role !== 'heading') return false;
    const holdsControls = !isField(element) && Boolean(element.firstElementChild && element.querySelector(CONTROLS));
    if (!worked && (holdsControls || (clickable && (element.textContent?.length ?? 0) > 500))) return false;
    if (!isShown(element)) return isField(element);
    if (worked || clickable) addControl(element, worked || role === 'heading' ? role : 'clickable', inherited);
    else if (role !== 'img' || nameOf(element, role)) {
      const part = add(element, role || element.localName, nameOf(element, role));
      part.value = fieldValue(element, role) || undefined;
      unnumbered.push([part, element]);
    }
    if (holdsControls) visitChildren(element, { ...inherited, muted: true });
    return true;
  };

  /**
   * Nearly all of a large page is cells and buttons that hold only text, so those skip the general case.
   * @param {Element} element @param {typeof engine} own @param {Inherited} outer
   */
  const addPlain = (element, own, outer) => {
    const tag = element.localName;
    if ((tag !== 'td' && tag !== 'button') || element.firstElementChild || outer.barred || outer.muted || element === focused) return false;
    if (element.hasAttributes() && !element.getAttributeNames().every((name) => PLAIN_ATTRIBUTES.has(name))) return false;
    const name = normalize(element.textContent);
    const isUnusual = tag === 'button' ? !name || !own.hasArea(element) : listens(element) || (!outer.pointer && own.style(element, 'cursor') === 'pointer');
    if (isUnusual || own.style(element, 'visibility') !== 'visible') return false;
    endText();
    parts.push(tag === 'td' ? name : { role: tag, name, ref: refOf(element) });
    return true;
  };

  /** @param {Element} element @param {Inherited} outer */
  const visit = (element, outer) => {
    if (UNREAD_TAGS.has(element.localName)) return;
    const own = engineOf(element);
    const display = own.style(element, 'display');
    // Files can be attached to a hidden input, and most are hidden.
    if (is(element, 'input') && element.type === 'file') return addControl(element, 'button', outer);
    if (display === 'none' || addPlain(element, own, outer)) return;

    const role = roleOf(element);
    const pointer = own.style(element, 'cursor') === 'pointer';
    const labelled = is(element, 'label') ? element.control : null;
    const clickable = ((pointer && !outer.pointer) || listens(element)) && !labelled && !outer.muted && !is(element, 'body', 'html');
    const inherited = { pointer, barred: outer.barred || marked.has(element), muted: outer.muted, depth: outer.depth };

    const kind = is(element, 'iframe') ? 'frame' : outer.depth < MAX_CONTAINER_DEPTH ? containerKind(element, role) : '';
    if (kind) return kind === 'frame' && !isShown(element) ? undefined : addContainer(element, kind, inherited, clickable);
    if (role === 'cell' && !clickable) return addCell(element, inherited);
    if (addLeaf(element, role, inherited, clickable)) return;
    if (labelled) {
      const shown = isShown(labelled);
      const boxed = is(labelled, 'input') && /^(checkbox|radio)$/.test(labelled.type);
      if (boxed && !shown && isShown(element)) addControl(labelled, roleOf(labelled), inherited, element);
      // The control's name says it already.
      inherited.muted ||= (shown || boxed) && !labelled.matches('[aria-label], [aria-labelledby]');
    }
    if (/cell$|header$/.test(role)) return addCell(element, inherited);
    const noted = role === 'alert' || role === 'status';
    if (noted || element.hasAttribute('data-testid') || (element.id && !element.firstElementChild)) {
      const content = contentOf(element, inherited);
      const [words] = content;
      if (content.length === 1 && typeof words === 'string') unnumbered.push([add(element, noted ? role : 'text', words), element]);
      else for (const part of content) parts.push(part);
      return;
    }
    const block = is(element, 'br') || !INLINE_DISPLAY.test(display);
    if (block) endText();
    visitChildren(element, inherited);
    if (block) endText();
  };

  /** An empty cell keeps its place, and the lines of one cell stay together. @param {Element} element @param {Inherited} inherited */
  const addCell = (element, inherited) => {
    const content = contentOf(element, inherited);
    if (content.every((part) => typeof part === 'string')) parts.push(content.join(' '));
    else for (const part of content) parts.push(part);
  };

  visit(root, { pointer: false, barred: lineage(root).some((outer) => marked.has(outer)), muted: false, depth: 0 });
  endText();
  for (const [part, element] of unnumbered) part.ref = refOf(element);
  return [...dialogs, ...parts];
}

commands.outline = (/** @type {{ ref?: number }} */ { ref }) => {
  const root = ref ? liveElement(ref) : (document.body ?? document.documentElement);
  return {
    document: documentToken,
    url: location.href,
    title: document.title,
    // A frame that is not displayed has no size.
    nodes: root && innerWidth > 0 ? outline(root) : [],
    foreignFrames: ref ? 0 : searchRoots().foreignFrames.filter(isShown).length,
  };
};
