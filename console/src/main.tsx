import "@fontsource-variable/inter";
import "./ui/base.css";
import "./ui/components.css";
import { render } from "preact";
import { App } from "./shell/App";

// After an upgrade, the sections that this tab has not loaded yet have other file names.
// At most once a minute, so that it cannot loop.
addEventListener("vite:preloadError", () => {
  if (Date.now() - Number(sessionStorage.getItem("reloaded-at")) < 60_000) return;
  sessionStorage.setItem("reloaded-at", String(Date.now()));
  location.reload();
});

render(<App />, document.body);
