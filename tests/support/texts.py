FAMILY = "👨\u200d👩\u200d👧\u200d👦"
INVISIBLE = ["\u200e", "\u200b\n", "\ufeff", "\u3164", "\u2800", "\u2060\ufe0f \t"]
# The last is Persian, with a non-joiner inside the word.
VISIBLE = ["ok", "👍", FAMILY, "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"]
