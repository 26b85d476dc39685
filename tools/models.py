"""Writes the table of models from a LiteLLM wheel: models.py WHEEL OUTPUT."""

import json
import re
import sys
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

MAKERS = ("anthropic", "openai", "gemini", "deepseek")
FAMILIES = re.compile(r"claude-|gpt-\d|o\d|gemini-\d|deepseek-(v4|flash)")
SPECIAL = re.compile(r"\d{4}-?\d\d-?\d\d$|audio|search|computer|customtools|healthcare|law|cyber|rosalind|mythos")
PRICES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cacheRead": "cache_read_input_token_cost",
    "cacheWrite": "cache_creation_input_token_cost",
}


def price_of(entry: Entry, suffix: str = "") -> Entry:
    rates = {name: entry.get(key + suffix) for name, key in PRICES.items()}
    return {name: round(rate * 1e6, 6) for name, rate in rates.items() if rate}


def efforts_of(entry: Entry) -> list[str] | None:
    """None when the table does not say."""
    if "reasoning_effort_levels" in entry or not entry.get("supports_reasoning"):
        return list(entry.get("reasoning_effort_levels", []))
    usual = {"none": False, "minimal": False, "low": True, "medium": True, "high": True, "xhigh": False, "max": False}
    if entry["litellm_provider"] == "anthropic":
        usual["none"] = not entry.get("thinking_always_on")
    elif not any(f"supports_{effort}_reasoning_effort" in entry for effort in usual):
        return None
    return [effort for effort in usual if entry.get(f"supports_{effort}_reasoning_effort", usual[effort])]


def facts_of(entry: Entry) -> Entry:
    facts = {"contextTokens": entry["max_input_tokens"], "maxOutputTokens": entry["max_output_tokens"]}
    if not entry.get("supports_vision"):
        facts["images"] = False
    if entry["litellm_provider"] == "anthropic" and not entry.get("supports_adaptive_thinking"):
        facts["thinkingBudget"] = True
    elif (efforts := efforts_of(entry)) is not None:
        facts["efforts"] = efforts
    if entry["litellm_provider"] == "anthropic" and (entry.get("thinking_always_on") or entry.get("thinking_on_by_default")):
        facts["thinks"] = True
    facts["price"] = price_of(entry)
    for key in entry:
        if long := re.fullmatch(r"input_cost_per_token(_above_(\d+)k_tokens)", key):
            facts["longContextTokens"] = int(long[2]) * 1000
            facts["longContextPrice"] = price_of(entry, long[1])
    return facts


def is_wanted(name: str, entry: Entry) -> bool:
    return bool(
        entry.get("litellm_provider") in MAKERS
        and entry.get("mode") in ("chat", "responses")
        and entry.get("supports_function_calling")
        and entry.get("deprecation_date", "9999") > date.today().isoformat()
        and "max_input_tokens" in entry
        and FAMILIES.match(name)
        and not SPECIAL.search(name)
    )


if __name__ == "__main__":
    wheel, output = map(Path, sys.argv[1:])
    table = json.loads(zipfile.ZipFile(wheel).read("litellm/model_prices_and_context_window_backup.json"))
    named = {name.split("/")[-1]: entry for name, entry in table.items() if is_wanted(name.split("/")[-1], entry)}
    lines = [f"  {json.dumps(name)}: {json.dumps(facts_of(named[name]))}" for name in sorted(named)]
    output.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{len(lines)} models, from LiteLLM {wheel.name.split('-')[1]}. docs/models.md names that version.")
