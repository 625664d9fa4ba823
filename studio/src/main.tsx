import "@xterm/xterm/css/xterm.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/workbench.css";
import "./styles/chat.css";

import { render } from "preact";

import { App } from "./app";
import { enter } from "./server";
import { connect } from "./state";

await enter();
connect();
render(<App />, document.body);
