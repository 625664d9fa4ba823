// Completes commands and their keys, from the same schema that `airstep schema` prints.
import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";

import type { Calls, Schema } from "../protocol";
import { call } from "../server";

let loading: Promise<Calls["schema"][1]> | undefined;

export async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/\w*/);
  if (!word || !(word.text || context.explicit)) return null;
  const root = await (loading ??= call("schema", {}));
  const resolved = (schema: Schema) => schema.$ref?.split("/").slice(1).reduce((part: Schema, name) => Reflect.get(part, name), root) ?? schema;
  const keysOf = (schema: Schema = {}): Record<string, Schema> => Object.assign({}, resolved(schema).properties, ...(resolved(schema).anyOf ?? []).map(keysOf));
  const commands = keysOf(root.definitions.step);

  const { doc } = context.state;
  const line = doc.lineAt(context.pos);
  const lead = line.text.slice(0, word.from - line.from);
  let owner = lead.match(/(\w+):\s*\{(?:[^{}]*,)?\s*$/)?.[1];
  for (let above = line.number - 1; !owner && above > 0 && /^ +$/.test(lead); above--) {
    const [, margin, name] = doc.line(above).text.match(/^([ -]*)(\w+):/) ?? [];
    if (margin?.length < lead.length) owner = name;
  }
  const keys = /^\s*- +$/.test(lead) ? commands : owner ? keysOf(commands[owner]) : lead === "" ? keysOf(root) : {};
  const options = Object.entries(keys).filter(([label]) => /^\w+$/.test(label));
  return { from: word.from, validFor: /^\w*$/, options: options.map(([label, schema]) => ({ label, apply: `${label}: `, info: resolved(schema).description })) };
}
