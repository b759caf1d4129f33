import asyncio
import time


async def eventually(probe, *, seconds=20):
    """Return the first truthy result of an async probe. An assertion that fails in it counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = await probe()
            assert result, f"still {result!r} after {seconds} s"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.02)
