"""Reading YAML as it was meant, and writing it so that it is read back the same."""

import re
from pathlib import Path
from typing import Any

import yaml

from nonignorable.errors import InputError

Config = dict[str, Any]
#: YAML 1.1 reads 010 as 8, 1:30 as 90, and no as false.
_MISREAD_NUMBER = re.compile(r"[-+]?(0\d+|\d+(:\d+)+)$")
_MISREAD_WORD = re.compile(r"(?i)(yes|no|on|off)$")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Dumper(yaml.SafeDumper):
    """A writer that quotes text such as 09, which would be refused without quotes."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:int", _MISREAD_NUMBER, list("-+0123456789"))


def load_yaml(path: Path) -> Any:
    """Read a file, refusing by its line anything that YAML would drop or change."""
    loader = _LOADER(path.read_bytes())
    try:
        if (root := loader.get_single_node()) is None:
            return None
        _check(path, root, ())
        return loader.construct_document(root)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None


def to_yaml(settings: Config) -> str:
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False)


def _check(path: Path, node: yaml.Node, keys: tuple[str, ...]) -> None:
    if isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines and name != "<<":
                raise InputError(
                    f"{path}, line {line}: the key {name} is given twice, here and on line "
                    f"{lines[name]}, and only one would count. Rename one, or join them."
                )
            lines[name] = line
            _check(path, key, keys)
            _check(path, value, (*keys, name))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check(path, item, keys)
    # Elsewhere the schema knows the type, and refuses any other.
    elif isinstance(node, yaml.ScalarNode) and not node.style and _is_untyped(keys):
        where, text = f"{path}, line {node.start_mark.line + 1}", node.value
        if _MISREAD_WORD.match(text):
            raise InputError(
                f"{where}: YAML reads {text} as true or false. For the word, quote it as '{text}'; "
                "otherwise write true or false."
            )
        if _MISREAD_NUMBER.match(text):
            raise InputError(
                f"{where}: YAML may read {text} as another number. For text, quote it as '{text}'; "
                "otherwise write the number plainly."
            )


def _is_untyped(keys: tuple[str, ...]) -> bool:
    is_ours = {"ppma", "ppl", "tables"} & set(keys)
    return bool(is_ours and {"options", "vary", "where", "labels"} & set(keys))
