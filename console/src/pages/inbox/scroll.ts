import { useLayoutEffect, useRef, useState } from "preact/hooks";

const NEAR_END_PX = 40;

/** Follows the end of a thread while the reader is there, and otherwise keeps what they are reading in place. */
export function useThreadScroll() {
  const frame = useRef<HTMLDivElement>(null);
  const [isAtEnd, setAtEnd] = useState(true);
  const place = useRef({ follows: true, top: 0, anchor: undefined as HTMLElement | undefined, offset: 0 }).current;

  function onScroll() {
    const box = frame.current;
    if (!box?.clientHeight) return;
    // Only moving up lets go: the end also recedes when the thread grows.
    const isNear = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
    place.follows = isNear || (place.follows && box.scrollTop >= place.top);
    place.top = box.scrollTop;
    place.anchor = [...box.querySelectorAll("article")].find((one) => one.offsetTop + one.offsetHeight > place.top);
    place.offset = place.anchor?.offsetTop ?? 0;
    setAtEnd(place.follows);
  }
  function keepPlace() {
    const box = frame.current;
    if (!box?.clientHeight) return;
    if (place.follows) box.scrollTop = box.scrollHeight;
    else if (place.anchor?.isConnected && place.anchor.offsetTop !== place.offset) {
      box.scrollTop += place.anchor.offsetTop - place.offset;
      place.offset = place.anchor.offsetTop;
    }
  }
  function toEnd() {
    place.follows = true;
    setAtEnd(true);
    keepPlace();
  }
  useLayoutEffect(() => {
    const observer = new ResizeObserver(keepPlace);
    for (const box of [frame.current, frame.current?.firstElementChild]) if (box) observer.observe(box);
    return () => observer.disconnect();
  }, []);
  return { frame, isAtEnd, onScroll, toEnd };
}
