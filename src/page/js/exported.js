// In place of entry.js, for the copy of the resolver that exported tests carry.

/** `best` keeps only what an action would choose between. @param {Query & { best?: boolean }} query */
function findForTest(query) {
  const shown = resolve({ ...query, hidden: false });
  const found = query.hidden && !shown.length ? resolve(query) : shown;
  return query.best ? contenders(found, query) : found;
}

/** Scrolls to the element, and says whether a click on its middle would arrive. @param {Element} element */
function isReachable(element) {
  element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const { left, top, width, height } = element.getBoundingClientRect();
  const hit = /** @type {Document} */ (element.getRootNode()).elementFromPoint(left + width / 2, top + height / 2);
  return Boolean(hit && holds(controlAround(element), hit));
}

Object.defineProperty(window, '__airstep', {
  value: {
    pendingWork, isMoving, hasShadowRoots, watch, engine, settle, isChecked, isEnabled, isReachable,
    find: findForTest,
    findHere: (/** @type {Query} */ query) => findForTest(query).filter((element) => element.ownerDocument === document),
    textOf: copiedText,
  },
});
