"""Transcripts in each agent's form, made up for the tests."""

import json

DECISION = (
    "Prices could be decimals or integer cents.",
    "We'll use integer cents everywhere, because floats lose pennies in sums.",
)
PITFALL = (
    "I edited `client.ts` directly.",
    "Don't edit that file, because the build overwrites it. Change the spec instead.",
)
CHAT = ("Done.", "Thanks, now add a footer.")
WORKFLOW = ("Done.", "Run the tests, then lint everything, then commit the result.")
PROCEDURE = ("Done.", "To release, bump the version, then tag the commit, then push the tag.")


def turns(exchanges):
    return [turn for assistant, user in exchanges for turn in (("assistant", assistant), ("user", user))]


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def plain(*exchanges, day="2030-01-01"):
    return lines(
        {"role": role, "content": words, "timestamp": f"{day}T09:{n:02}:00Z"}
        for n, (role, words) in enumerate(turns(exchanges))
    )


def claude(*exchanges, day="2030-01-01"):
    return lines(
        {
            "type": role,
            "timestamp": f"{day}T09:{n:02}:00.000Z",
            "message": {"role": role, "content": words if role == "user" else [{"type": "text", "text": words}]},
        }
        for n, (role, words) in enumerate(turns(exchanges))
    )


def codex(*exchanges, day="2030-01-01"):
    rows = [{"type": "session_meta", "payload": {"id": "1"}}]
    for n, (role, words) in enumerate(turns(exchanges)):
        content = [{"type": "input_text" if role == "user" else "output_text", "text": words}]
        rows.append(
            {
                "timestamp": f"{day}T09:{n:02}:00Z",
                "type": "response_item",
                "payload": {"type": "message", "role": role, "content": content},
            }
        )
        rows.append({"type": "event_msg", "payload": {"type": "user_message", "message": words}})
    return lines(rows)


def learn(project, content, *arguments, **options):
    file = project.path.parent / "transcript.jsonl"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return project.okf("learn", *arguments, "--transcript", file, "--format", "json", **options)


def proposed(project):
    result = project.okf("plan", "show", "--format", "json", status=None)
    return result.json["items"] if result.status == 0 and result.json["status"] == "pending" else []


def state(project, name="decisions"):
    return project.okf("learn", name, "--status", "--format", "json").json[name]
