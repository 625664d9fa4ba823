// What several views let the user do with flows.
import { ask } from "./dialogs";
import { forget, openFile, openPath, save, saveAll } from "./editor/buffers";
import { Conflict, call } from "./server";
import { settings, view } from "./state";

export const isRunnable = (path: string) => !/(^|\/)config\.ya?ml$|\.helper\.ya?ml$/i.test(path);

/** No paths mean every flow of the config. */
export async function runFlows(paths: string[]) {
  await saveAll();
  await call("run", { paths });
  view.value = "flows";
}

export async function runOpenFlow() {
  if (openPath.value && isRunnable(openPath.value)) await runFlows([openPath.value]);
}

const withEnding = (name: string) => (/\.ya?ml$/i.test(name.trim()) ? name.trim() : `${name.trim()}.flow.yaml`).replace(/^\.\//, "");

export function newFlow() {
  const text = `appId: ${settings.value?.hasApp ? "${BASE}" : "http://localhost:3000"}\ncommands:\n  - launchApp\n`;
  ask({
    title: "New flow",
    field: { label: "File name", value: `${openPath.value?.replace(/[^/]*$/, "") ?? ""}untitled.flow.yaml` },
    verb: "Create",
    act: async (name) => {
      const path = withEnding(name);
      await call("write", { path, text, seen: null }).catch((error) => {
        throw error instanceof Conflict ? new Error(`${path} exists already; choose another name`) : error;
      });
      await openFile(path, 3);
    },
  });
}

export function renameFlow(path: string) {
  ask({
    title: "Rename or move",
    text: "Flows that call this one are not changed.",
    field: { label: "File name", value: path },
    verb: "Rename",
    act: async (name) => {
      await save(path);
      await call("rename", { path, to: withEnding(name) });
      forget(path);
      await openFile(withEnding(name));
    },
  });
}

export function removeFlow(path: string) {
  const act = () => call("remove", { path }).then(() => forget(path));
  ask({ title: "Delete this file?", text: `${path} will be deleted from the disk.`, verb: "Delete", isRisky: true, act });
}
