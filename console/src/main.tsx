import "@fontsource-variable/inter";
import "./ui/base.css";
import "./ui/components.css";
import { render } from "preact";
import { App } from "./shell/App";

render(<App />, document.body);
