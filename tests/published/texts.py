"""Varied texts for comparing tokenizers, generated from a seed."""

# These texts are meant to hold characters that look like others.
# ruff: noqa: RUF001

import random
import unicodedata

SENTENCES = [
    "I haven't got my card yet, and they'll charge me $12.50 (that's 3% more)!",
    "She said: \"Don't e-mail JOHN.O'NEIL@EXAMPLE.COM; I'M busy until 2031-04-05.\"",
    "Où est l'hôtel ? Ça coûte 1 234,56 € — naïve façon d'écrire « œuvre ».",
    "Die Straße ist GROẞ, und Äpfel schmecken süß. İstanbul'da ılık bir gün.",
    "Tiếng Việt có nhiều dấu: người, được, Đường. Zażółć gęślą jaźń.",
    "Съешь же ещё этих мягких булок, Йошкар-Ола. Україна і її ґанок.",
    "Ο ΟΔΥΣΣΕΥΣ ταξίδεψε; ἐν ἀρχῇ ἦν ὁ λόγος.",
    "مرحبًا بالعالم، السَّلَامُ عَلَيْكُمْ ١٢٣ ﷺ می\u200cخواهم",
    "שָׁלוֹם עוֹלָם, מה נשמע?",
    "नमस्ते दुनिया, क़िताब और क्षत्रिय १२३। வணக்கம் உலகம் কোথায় যাচ্ছো",
    "สวัสดีชาวโลก น้ำใจทำงาน ສະບາຍດີ សួស្តី မင်္ဂလာပါ",
    "你好，世界！今天天气很好。𠮷野家在東京。",
    "こんにちは、カタカナとﾊﾝｶｸｶﾞﾅ。がぎぐ、パン㌔㈱①",
    "안녕하세요, 세계! 닭갈비와 ㅋㅋㅋ",
    "ሰላም ዓለም გამარჯობა Բարեւ աշխարհ",
    "def f(x):\n    return x**2  # [1,  2,   3]\n\tif a<=b && c!=d: pass\r\n",
    "Ｆｕｌｌ ｗｉｄｔｈ ﬁne ﬂow x² ½ Ⅻ ™ ℃ Å ǅ 𝐛𝐨𝐥𝐝 … ´ ¨ ～",
]
EMOJI = [
    "😀",
    "👍🏽",
    "👨\u200d👩\u200d👧\u200d👦",
    "🇯🇵🇩🇪",
    "❤\ufe0f",
    "1\ufe0f\u20e3",
    "™\ufe0f",
    "🫠",
]
SPACES = " \t\n\r\v\f\x85\xa0\u1680\u180e\u2002\u2009\u200b\u2028\u2029\u202f\u2581\u3000"
CONTROLS = "\x01\x04\x08\x1b\x1c\x1f\x7f\x9f\xad\u200c\u200d\u200e\u202e\u2060\ue000\ufeff\ufffd"
MARKS = "\u0301\u0308\u0323\u0327\u0338\u0345\u05b8\u064e\u093c\u0e49\u1ac0\u20dd\u3099\ufe0f"
# Blocks to draw single characters from: a first code point, and one past the last.
BLOCKS = [
    (0x21, 0x7F),
    (0xA1, 0x530),
    (0x900, 0xC00),
    (0x1100, 0x1200),
    (0x1E00, 0x2C00),
    (0x3000, 0x32FF),
    (0x4E00, 0x9FA6),
    (0xAC00, 0xD7A4),
    (0xF900, 0x10000),
    (0x1D400, 0x1D800),
    (0x1F300, 0x1F700),
]


def _words(rng: random.Random) -> str:
    words = rng.choice(SENTENCES).split(" ")
    first = rng.randrange(len(words))
    text = " ".join(words[first : first + rng.randint(1, 12)])
    return rng.choice([text, text, text, text.upper(), unicodedata.normalize("NFD", text)])


def _fragment(rng: random.Random) -> str:
    kind = rng.randrange(16)
    if kind == 0:
        return "".join(rng.choices(EMOJI, k=rng.randint(1, 3)))
    if kind == 1:
        return "".join(rng.choices(SPACES + " " * 10, k=rng.randint(1, 6)))
    if kind == 2:
        return "".join(rng.choices(CONTROLS, k=rng.randint(1, 2)))
    if kind == 3:
        return rng.choice("aeoAZ=ªαйか ") + "".join(rng.choices(MARKS, k=rng.randint(1, 5)))
    if kind == 4:
        return "".join(chr(rng.randrange(*rng.choice(BLOCKS))) for _ in range(rng.randint(1, 8)))
    if kind == 5:
        return str(rng.randrange(10 ** rng.randint(1, 15)))
    if kind == 6 and rng.random() < 0.3:  # WordPiece gives up on a word of over 100 characters.
        letters = rng.choice(["a", "=", " ", "é", "ab", "etaoinshr", "абвгд"])
        return "".join(rng.choices(letters, k=rng.choice([30, 99, 100, 101, 400])))
    return _words(rng)


def varied_texts(count: int, seed: int = 0) -> list[str]:
    """Returns texts in many scripts, with emoji, combining marks, control characters, odd white
    space and long words. One in a hundred is past any model's limit of 512 tokens or so.

    None is empty, holds a zero byte or spells a special token, so any two also make a pair. Pass
    them as JSON Lines, which keeps their white space.
    """
    rng = random.Random(seed)
    texts = []
    for index in range(count):
        fragments = 200 if index % 100 == 99 else rng.randint(1, 8)
        text = "".join(rng.choice(["", " "]) + _fragment(rng) for _ in range(fragments))
        texts.append(text or "a")
    return texts
