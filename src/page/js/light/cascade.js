// A cascade for the properties that a step asks about, and for no others.

/** @typedef {{ selector: CompiledSelector, declaration: Declaration, weight: number, applies: boolean, unknown?: string }} Setting */

/** @param {Declaration[]} declarations @param {string[]} names */
function winningDeclaration(declarations, names) {
  let winner;
  for (const one of declarations) {
    if (!names.includes(one.name) || (winner?.important && !one.important)) continue;
    if (CSS_KEYWORDS[one.name]?.test(one.value.toLowerCase()) ?? true) winner = one;
    else if (/^(inherit|initial|unset|revert)|var\(/i.test(one.value)) winner = one;
  }
  return winner;
}

/** Orders by importance, then tree, layer, specificity and position. @param {boolean} important @param {number} tree 0 for a rule from within a host, 2 for one from around it @param {number} layer */
const tierOf = (important, tree, layer) => ((important ? 5 - tree : tree) * 1024 + layer) * 2 ** 38;

/** What looks like a property's name, in lower case. @param {string} declarations @returns {string[]} */
const namesIn = (declarations) => declarations.toLowerCase().match(/[\w-]+(?=\s*:)/g) ?? [];

/** The rules of one document or shadow root, indexed for each property as it is first asked for. */
class RuleSet {
  /** @type {Map<string, { names: string[], settings: Map<string, Setting[]>, animated: string[] }>} */
  indexes = new Map();
  /** @type {Map<string, [boolean, string | undefined]>} */
  verdicts = new Map();
  /** @type {Map<string, Map<string, string> | undefined>} */
  tagValues = new Map();

  /** @param {Sheet[]} sheets */
  constructor(sheets) {
    this.sheets = sheets;
    this.rules = sheets.flatMap((sheet) => sheet.rules);
    /** The positions of the rules that may set each name. @type {Map<string, number[]>} */
    this.mentions = new Map();
    this.rules.forEach((rule, position) => {
      for (const name of (rule.names ??= namesIn(rule.text))) {
        if (!this.mentions.has(name)) this.mentions.set(name, []);
        this.mentions.get(name)?.push(position);
      }
    });
    this.definitions = new Map(sheets.flatMap((sheet) => [...sheet.definitions]));
    this.unread = sheets.find((sheet) => sheet.unread)?.unread;
    const paths = sheets.flatMap((sheet) => sheet.layers).map((name) => name.split('.'));
    const named = [...new Set(paths.flatMap((path) => path.slice(1).map((_, at) => path.slice(0, at + 2).join('.'))))];
    /** A layer's own rules come after those of the layers in it. @param {string} outer @returns {string[]} */
    const ranked = (outer) => [...named.filter((name) => name.slice(0, name.lastIndexOf('.')) === outer).flatMap(ranked), outer];
    this.layers = ranked('');
  }

  /** The values found so far of a property that no rule sets and that depends on the tag alone. @param {string} property */
  valuesByTag(property) {
    if (!this.tagValues.has(property)) {
      const { settings, animated } = this.index(property);
      const varies = settings.size || animated.length || this.unread || INHERITED.test(property) || /^(display|position|width|height|content-visibility)$/.test(property);
      this.tagValues.set(property, varies ? undefined : new Map());
    }
    return this.tagValues.get(property);
  }

  /** @param {string} property */
  index(property) {
    let index = this.indexes.get(property);
    if (index) return index;
    const names = settersOf(property);
    const animated = [...this.definitions].filter(([, { all }]) => names.some((name) => all.includes(`${name}:`))).map(([name]) => name);
    this.indexes.set(property, (index = { names, settings: new Map(), animated }));
    for (const position of new Set(names.flatMap((name) => this.mentions.get(name.toLowerCase()) ?? []))) {
      const rule = this.rules[position];
      const declaration = winningDeclaration((rule.declarations ??= parseDeclarations(rule.text)), names);
      if (!declaration) continue;
      const verdicts = rule.conditions.map((prelude) => {
        if (!this.verdicts.has(prelude)) this.verdicts.set(prelude, withMisgiving(() => holdsAtRule(prelude)));
        return this.verdicts.get(prelude) ?? [];
      });
      if (verdicts.some(([holds, unknown]) => !holds && !unknown)) continue;
      const layer = Math.min(this.layers.indexOf(rule.layer), 1000);
      for (const selector of (rule.compiled ??= compileSelectors(rule.selector))) {
        const { subject, pseudo, key, specificity } = selector;
        const tier = tierOf(declaration.important, subject === 'own' ? 1 : subject === 'part' ? 2 : 0, declaration.important ? 1000 - layer : layer);
        const applies = !selector.unknown && verdicts.every(([holds]) => holds);
        const unknown = selector.unknown ?? verdicts.find(([, cause]) => cause)?.[1];
        const slot = `${subject === 'own' ? '' : `${subject} `}${pseudo && `${pseudo} `}${key}`;
        const settings = index.settings.get(slot) ?? [];
        settings.push({ selector, declaration, weight: tier + specificity * 2 ** 20 + position, applies, unknown });
        index.settings.set(slot, settings);
      }
    }
    return index;
  }
}

/** @type {WeakMap<Node, { stamp: string, owned: Sheet[], medium: string, rules: RuleSet }>} */
const knownRules = new WeakMap();
/** Shadow roots of one component share their sheets, and so their rules. @type {{ medium: string, rules: RuleSet }[]} */
const recentRules = [];
/** @type {Map<Node, RuleSet>} */
const currentRules = new Map();

/** @param {Document | ShadowRoot} root */
function rulesOf(root) {
  let rules = currentRules.get(root);
  if (rules) return rules;
  const known = knownRules.get(root);
  const stamp = `${mutationCount} ${sheetEditCount}`;
  const owned = known?.stamp === stamp && parsedAt < Infinity && root === document ? known.owned : ownedSheets(root);
  const sheets = [...owned, ...[...(root.adoptedStyleSheets ?? [])].flatMap((adopted) => editedSheet(adopted, ''))];
  const medium = `${innerWidth} ${innerHeight} ${settings.dark}`;
  const alike = (/** @type {{ medium: string, rules: RuleSet } | undefined} */ other) =>
    other?.medium === medium && other.rules.sheets.length === sheets.length && other.rules.sheets.every((sheet, at) => sheet === sheets[at]);
  rules = alike(known) ? known?.rules : recentRules.find(alike)?.rules;
  if (!rules && recentRules.unshift({ medium, rules: (rules = new RuleSet(sheets)) }) > 30) recentRules.pop();
  knownRules.set(root, { stamp, owned, medium, rules });
  currentRules.set(root, rules);
  return rules;
}

/** The page's `mutationCount` when the pointer last moved. */
let hoveredAt = -1;

/** An element, or its `::before` or `::after`, with its computed values. */
class Styled {
  /** @type {Map<string, [string, string | undefined]>} */
  values = new Map();
  /** @type {string[] | undefined} */
  keys;
  /** @type {Declaration[] | undefined} */
  inline;
  /** @type {boolean | undefined} */
  rendered;
  /** @type {Record<string, Styled> | undefined} */
  pseudos;
  /** Padding and border by side. @type {Record<string, number>} */
  insets = {};
  /** @type {Styled[] | undefined} */
  ancestry;

  /** @param {Element} element @param {string} pseudo */
  constructor(element, pseudo = '') {
    this.element = element;
    this.pseudo = pseudo;
    this.tag = pseudo ? '' : element.localName;
    const slot = pseudo ? null : element.assignedSlot;
    const parentElement = pseudo ? element : (slot ?? element.parentElement);
    const outer = parentElement ?? /** @type {ShadowRoot | null} */ (element.parentNode)?.host;
    /** @type {Styled | undefined} */
    this.parent = outer ? styledOf(outer) : undefined;
    /** @type {Document | ShadowRoot} */
    this.root = this.parent && parentElement && !slot ? this.parent.root : /** @type {Document} */ (element.getRootNode());
    this.shadow = element.shadowRoot;
    this.slot = slot;
    /** Stands in for the width that a margin or padding in percent refers to. @type {number} */
    this.viewportWidth = this.parent?.viewportWidth ?? innerWidth;
    /** Only the document's own rules can style it. @type {boolean} */
    this.isPlain = !pseudo && !slot && !this.shadow && this.root === document && !element.hasAttribute('style');
  }

  /** @param {string} pseudo @returns {Styled} */
  generated(pseudo) {
    return ((this.pseudos ??= {})[pseudo] ??= new Styled(this.element, pseudo));
  }

  /** Empty for most initial values. @param {string} property @returns {string} */
  get(property) {
    let known = this.values.get(property);
    if (known) misgiving ??= known[1];
    else {
      const byTag = this.isPlain ? rulesOf(document).valuesByTag(property) : undefined;
      const shared = byTag?.get(this.tag);
      if (shared !== undefined) return shared;
      // A custom property that refers to itself has no value.
      this.values.set(property, ['', undefined]);
      this.values.set(property, (known = withMisgiving(() => this.compute(property))));
      misgiving ??= known[1];
      byTag?.set(this.tag, known[0]);
    }
    return known[0];
  }

  /** NaN for `auto` and the like. @param {string} property @param {number} whole what 100% is @returns {number} */
  length(property, whole = NaN) {
    const value = this.get(property);
    if (!value) return NaN;
    return pixels(value, whole, /\d(em|ch|ex)/.test(value) ? this.length('font-size') : 16);
  }

  /** @param {string} property @returns {string} */
  compute(property) {
    const declaration = this.cascade(property);
    const custom = property.startsWith('--');
    let value = declaration ? this.substitute(declaration.value) : undefined;
    if (value !== undefined && !custom) value = property.startsWith('animation') ? value : value.toLowerCase();
    if (value === 'revert-layer') guess('revert-layer', value);
    if (!declaration || value?.startsWith('revert')) value = (this.pseudo || custom ? undefined : builtInValue(this.element, this.tag, property)) ?? undefined;
    else if (value && declaration.name !== property && !/^(inherit|initial|unset)$/.test(value)) value = longhandOf(property, declaration.name, value);

    const registered = custom ? rulesOf(document).definitions.get(property)?.all : undefined;
    const inherits = INHERITED.test(property) && !(registered && /inherits:\s*false/.test(registered));
    if (this.parent && (value === 'inherit' || (inherits && (value === undefined || value === 'unset')))) return this.parent.get(property);
    if (!value || /^(inherit|initial|unset)$/.test(value)) value = registered?.match(/initial-value:\s*([^;]*)/)?.[1] ?? INITIAL_VALUES[property] ?? '';
    if (property === 'font-size') {
      const outer = this.parent?.length(property) ?? 16;
      const size = pixels(value, outer, outer);
      return `${Number.isNaN(size) ? outer : size}px`;
    }
    return property === 'display' ? this.adjustDisplay(value) : value;
  }

  /** @param {string} display */
  adjustDisplay(display) {
    if (this.tag === 'noscript' || (this.tag === 'input' && this.element.getAttribute('type')?.toLowerCase() === 'hidden')) return 'none';
    if (!display.startsWith('inline')) return display;
    const blockified = /flex|grid/.test(this.container?.get('display') ?? '') || this.isOutOfFlow || this.get('float') !== 'none';
    return blockified ? display.slice(7) || 'block' : display;
  }

  /** The nearest box around this one. @returns {Styled | undefined} */
  get container() {
    return this.parent?.get('display') === 'contents' ? this.parent.container : this.parent;
  }

  get isOutOfFlow() {
    const position = this.get('position');
    return position === 'absolute' || position === 'fixed';
  }

  /** This and all around it, within its document. @returns {Styled[]} */
  get line() {
    return (this.ancestry ??= [this, ...(this.parent?.line ?? [])]);
  }

  /** Undefined when a variable has no value. @param {string} text @returns {string | undefined} */
  substitute(text) {
    const start = text.indexOf('var(');
    if (start < 0) return text;
    let end = start + 4;
    for (let depth = 1; depth && end < text.length; end++) depth += Number(text[end] === '(') - Number(text[end] === ')');
    const [, name, fallback] = /^\s*([^,\s]*)\s*(?:,(.*))?$/s.exec(text.slice(start + 4, end - 1)) ?? [];
    const value = (name?.startsWith('--') && this.get(name)) || (fallback === undefined ? undefined : this.substitute(fallback.trim()));
    const rest = this.substitute(text.slice(end));
    return value === undefined || rest === undefined ? undefined : (text.slice(0, start) + value + rest).trim();
  }

  /** The declaration that wins. @param {string} property */
  cascade(property) {
    const { element, root, shadow, slot } = this;
    const rules = rulesOf(root);
    const { names, settings, animated } = rules.index(property);
    misgiving ??= rules.unread;
    const style = this.inline || this.pseudo ? null : element.getAttribute('style');
    this.inline ??= style ? parseDeclarations(maskCss(style)) : [];
    if (!settings.size && !this.inline.length && !animated.length && !shadow && !slot && root === document) return undefined;
    let winner = winningDeclaration(this.inline, names);
    let best = winner ? tierOf(winner.important, 1, 1023) : -1;
    let doubted = { weight: -1, cause: '' };

    /** @param {Map<string, Setting[]>} indexed @param {string} subject @param {Element} matched @param {Element | undefined} host */
    const consider = (indexed, subject, matched, host) => {
      if (!indexed.size) return;
      this.keys ??= ['*', element.localName.toLowerCase(), `#${element.getAttribute('id')}`, ...(element.getAttribute('class')?.split(/\s+/).map((name) => `.${name}`) ?? [])];
      const prefix = subject + (this.pseudo && `${this.pseudo} `);
      for (const key of this.keys) {
        for (const { selector, declaration, weight, applies, unknown } of indexed.get(prefix + key) ?? []) {
          const { css, stateful, part } = selector;
          if (weight < best || (part && !element.part.contains(part))) continue;
          if (selector.host && !(host && matchesCss(host, selector.host, stateful))) continue;
          // What lies under a still pointer changes with the layout.
          const drifted = stateful && !engineNamed && hoverLine.length > 0 && hoveredAt !== mutationCount && property in CSS_KEYWORDS && hangsOnHover(matched, css);
          const matches = matchesCss(matched, css, stateful);
          if ((drifted || (matches && unknown)) && weight > doubted.weight) doubted = { weight, cause: unknown ?? ':hover after the page changed under the pointer' };
          if (matches && applies) [winner, best] = [declaration, weight];
        }
      }
    };
    const { host } = /** @type {ShadowRoot} */ (root);
    consider(settings, '', element, host);
    if (shadow) consider(rulesOf(shadow).index(property).settings, 'host ', element, element);
    if (slot) {
      const slotRoot = /** @type {ShadowRoot} */ (slot.getRootNode());
      consider(rulesOf(slotRoot).index(property).settings, 'slotted ', element, slotRoot.host);
    }
    if (host && element.hasAttribute('part')) consider(rulesOf(styledOf(host).root).index(property).settings, 'part ', host, undefined);
    if (doubted.cause && doubted.weight >= best) misgiving ??= doubted.cause;
    return (animated.length && !winner?.important && !property.startsWith('animation') && animatedValue(this, animated, names)) || winner;
  }
}

/** @type {Map<Element, Styled>} */
const styledElements = new Map();
/** Whatever else is worked out from the styles, and goes when they do. @type {Map<unknown, any>} */
const styleMemos = new Map();

/** States such as `:checked` change without a trace, so computed values last only until the page can run again. */
function forgetStyles() {
  styledElements.clear();
  currentRules.clear();
  styleMemos.clear();
  misgiving = undefined;
}

/** For a call in the midst of the page's own code, whose changes the observer has yet to report. */
function refreshStyles() {
  if (mutations.takeRecords().length) {
    mutationCount++;
    lastMutation = now();
  }
  forgetStyles();
}

/** @param {Element} element @returns {Styled} */
function styledOf(element) {
  let styled = styledElements.get(element);
  if (!styled) {
    if (!styledElements.size) NativePromise.resolve().then(forgetStyles);
    styledElements.set(element, (styled = new Styled(element)));
  }
  return styled;
}

/** The elements and pseudo-elements to which some rule or `style` may give such a value. @param {string} property @param {RegExp} value */
function styledWith(property, value) {
  /** @type {Map<string, Set<Element>>} */
  const found = new Map([['', new Set()], ['before', new Set()], ['after', new Set()]]);
  const roots = hasShadowRoots() ? searchRoots().roots.filter((root) => (root.ownerDocument ?? root) === document) : [document];
  styledOf(document.documentElement);
  for (const root of roots) {
    for (const element of root.querySelectorAll(`[style*=${property.split('-')[0]}]`)) found.get('')?.add(element);
    for (const { selector, declaration } of [...rulesOf(root).index(property).settings.values()].flat()) {
      if (!value.test(declaration.value) && !declaration.value.includes('var(')) continue;
      const { host } = /** @type {ShadowRoot} */ (root);
      try {
        const elements = selector.subject === 'host' ? [host] : root.querySelectorAll(withStates(selector.css, root));
        for (const element of elements) if (element) found.get(selector.pseudo)?.add(element);
      } catch {
        // The cascade raises the doubt about a selector that Lightpanda refuses.
      }
    }
  }
  return [...found].flatMap(([pseudo, elements]) => [...elements].map((element) => (pseudo ? styledOf(element).generated(pseudo) : styledOf(element))));
}
