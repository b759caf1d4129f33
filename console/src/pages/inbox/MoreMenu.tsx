import { EllipsisVertical, type LucideIcon } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { words } from "../../i18n";
import { Button } from "../../ui/controls";

const t = words({ more: ["More actions", "Mais ações", "Más acciones"] });

export function MoreMenu({ items }: { items: { icon: LucideIcon; text: string; act: () => unknown }[] }) {
  const [isOpen, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const leave = (event: Event) => root.current?.contains(event.target as Node) || setOpen(false);
    const stop = new AbortController();
    for (const type of ["pointerdown", "focusin"]) addEventListener(type, leave, { signal: stop.signal });
    return () => stop.abort();
  }, []);
  function close() {
    root.current?.querySelector("button")?.focus();
    setOpen(false);
  }
  return (
    <div class="inbox-more" ref={root} onKeyDown={(event) => event.key === "Escape" && close()}>
      <Button
        kind="quiet"
        icon={EllipsisVertical}
        label={t("more")}
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      />
      {isOpen && (
        <div class="inbox-more-items">
          {items.map(({ icon, text, act }) => (
            <Button
              key={text}
              kind="quiet"
              icon={icon}
              onClick={() => {
                close();
                act();
              }}
            >
              {text}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
