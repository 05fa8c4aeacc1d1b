import json
from types import SimpleNamespace

import pytest

from bucketlens.cli.app import main


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and check its exit status."""

    def run_command(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main(list(map(str, arguments)))
        stdout, stderr = capsys.readouterr()
        assert exit_info.value.code == status, stderr
        notices = [line for line in stderr.splitlines() if "compiling" not in line]
        lines = stdout.splitlines() if "--json" in arguments else []
        records = [json.loads(line, parse_constant=pytest.fail) for line in lines]
        parsed_json = records[0] if len(records) == 1 else records
        return SimpleNamespace(out=stdout, notices=notices, json=parsed_json)

    return run_command
