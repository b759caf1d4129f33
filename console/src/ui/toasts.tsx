import { signal } from "@preact/signals";

interface Toast {
  text: string;
  tone: "neutral" | "danger";
}

const shown = signal<Toast[]>([]);

export function toast(text: string, tone: Toast["tone"] = "neutral") {
  const one = { text, tone };
  shown.value = [...shown.value.slice(-2), one];
  setTimeout(() => (shown.value = shown.value.filter((other) => other !== one)), tone === "danger" ? 8000 : 3500);
}

export function Toasts() {
  return (
    <div class="toasts" aria-live="polite">
      {shown.value.map((one) => (
        <p key={one} class={`toast ${one.tone}`} role={one.tone === "danger" ? "alert" : "status"}>
          {one.text}
        </p>
      ))}
    </div>
  );
}
