// The shapes of a device's hierarchy. The page script's files see a widget as their `Element`.

/** Mirrors `device::hierarchy::Bounds`. */
interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** Mirrors `device::hierarchy::Widget`. */
interface Widget {
  depth: number;
  kind: string;
  role: string;
  id: string;
  text: string;
  label: string;
  hint: string;
  bounds: Bounds;
  layer: number;
  visible: boolean;
  enabled: boolean;
  clickable: boolean;
  scrollable: boolean;
  focused: boolean;
  selected: boolean;
  password: boolean;
  checked: boolean | null;
}

/** A widget in its tree. The same object stands for it for as long as it stays on the screen. */
interface Element extends Widget {
  /** Its `kind`, under the name that a page gives it. */
  localName: string;
  parent?: Element;
  children: Element[];
  ref?: number;
}

interface Search {
  maestro: boolean;
  hidden: boolean;
}

/** Mirrors `device::hierarchy::Hierarchy`. */
interface Hierarchy {
  app: string;
  width: number;
  height: number;
  scale: number;
  keyboard: Bounds | null;
  widgets: Widget[];
}
