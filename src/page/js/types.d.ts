// Shapes shared by the page scripts and the Rust side.

/** A flow's selector. Mirrors `flow::Selector`. */
interface Selector {
  text?: string;
  contains?: string;
  id?: string;
  testId?: string;
  css?: string;
  role?: string;
  name?: string;
  value?: string;
  enabled?: boolean;
  checked?: boolean;
  focused?: boolean;
  selected?: boolean;
  index?: number;
  of?: number;
  above?: Selector;
  below?: Selector;
  leftOf?: Selector;
  rightOf?: Selector;
  childOf?: Selector;
  containsChild?: Selector;
  containsDescendants?: Selector[];
  width?: number;
  height?: number;
  tolerance?: number;
  traits?: string[];
}

/** Mirrors `page::Query`. */
interface Query {
  selector: Selector;
  /** An element from an earlier answer. It overrides the selector. */
  ref?: number;
  /** Maestro's meaning of each key, in place of tapstep's. */
  maestro: boolean;
  /** Also match elements that are not shown. */
  hidden?: boolean;
}

/** A rectangle in the viewport of the outermost frame that this script can reach. */
interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
  width: number;
  height: number;
}

interface Point {
  x: number;
  y: number;
}

/** A point inside an element or the screen. */
interface Offset extends Point {
  percent: boolean;
}

/** What a step needs of its element. Mirrors `page::Need`. */
type Need = 'seen' | 'gone' | 'one' | 'usable' | 'hover' | 'tap' | 'toggle';

/** Mirrors `snapshot::Element`. One with `children` is a container. */
interface Part {
  role: string;
  ref?: number;
  name?: string;
  handle?: string;
  value?: string;
  states?: string[];
  options?: string[];
  children?: (Part | string)[];
}

/** What a receipt compares, before an action and after it. */
interface Observed {
  focused?: Element | null;
  dialogs: Map<Element, string>;
  notices?: Map<Element, string>;
  fields: Map<Element, string>;
}

/** How much of the page's pending work to wait for. Mirrors `page::Settle`. */
type Settle = 'none' | 'brief' | 'act' | 'receipt' | 'full';

/** What a verdict rests on, so that only gaps which bear on it raise a doubt. */
type Aspect = 'shown' | 'place' | 'reach' | 'keys' | 'page';

interface RunningAnimation {
  target: Element;
  /** The property of a transition; empty for other animations. */
  property: string;
  /** Infinity for one that never ends. */
  left: number;
}

/** The other frames' view of a frame's script. */
interface FrameScript {
  (method: string, args: object, refs: number): Promise<string>;
  pendingWork(level: Settle): string | undefined;
  isMoving(): boolean;
  hasShadowRoots(): boolean;
  watch(listener: () => void): () => void;
  engine: typeof engine;
}

interface Window {
  __airstep?: FrameScript;
}

/** Whether the user asked for this engine by name. */
declare const engineNamed: boolean;

/** The top-level names of the common files. `scripts.rs` writes it. */
declare function commonScope(): object;

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
