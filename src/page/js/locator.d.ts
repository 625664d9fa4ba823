/** Mirrors `flow::Pattern`. */
interface Pattern {
  text?: string | null;
  regex?: string | null;
  flags?: string | null;
}

/** Mirrors `flow::LocatorPart`. A key that was not written is null. */
interface LocatorPart
  extends Record<'css' | 'xpath' | 'role' | 'ownText', string | null>,
    Record<'testId' | 'text' | 'label' | 'placeholder' | 'alt' | 'title' | 'name' | 'hasText' | 'hasNotText', Pattern | null>,
    Record<'checked' | 'disabled' | 'expanded' | 'pressed' | 'selected' | 'visible', boolean | null>,
    Record<'exact' | 'includeHidden' | 'frame', boolean>,
    Record<'level' | 'nth', number | null>,
    Record<'has' | 'hasNot' | 'and' | 'or', LocatorPart[] | null> {}

/** Mirrors `flow::AssertThat`. */
interface Claim extends Record<'is' | 'its' | 'named' | 'script', string | null>, Record<'equals' | 'contains', Pattern | Pattern[] | null> {
  locator: LocatorPart[] | null;
  ignoreCase: boolean;
  not: boolean;
}

interface Selector {
  locator?: LocatorPart[];
}

interface Query {
  claim?: Claim;
}
