"""The kit's flags. Every pytest run loads this file, so it imports nothing."""

# Flag: its key in a plan, what it takes, and what it means.
FLAGS = {
    "--adapter": (
        "adapter",
        "X",
        "the candidate: a name from `memaccept adapters`, a .yaml profile, a .py file or module:Class",
    ),
    "--adapter-option": ("adapter_options", "K=V", "an option of the adapter; env:NAME reads V from there"),
    "--mem-policy": ("policy", "P", "keep-conflict (default), reject-stale, ordering-rule or a YAML file"),
    "--mem-suite": ("suites", "S", "conflict (default), integrity, explore, actions, model or all"),
    "--mem-rounds": ("rounds", "N", "quick racing rounds (default 20, up to 100,000)"),
    "--mem-programs": ("programs", "N", "how many programs the explore suite generates (default 100)"),
    "--mem-writers": ("writers", "N", "sessions in the many-writers fixture, up to 64"),
    "--mem-facts": ("facts", "FILE.csv", "your own facts and questions, or `example`; adds a case to the run"),
    "--mem-crowd": ("crowd", "N", "invented records to add beside them, up to 1,000,000"),
    "--mem-data-folder": ("data_folder", "DIR", "for the integrity suite: where to look for deleted text on disk"),
    "--mem-workflow": ("workflow", "W", "direct (default), single-writer, proposal-log or FILE.py:CLASS"),
    "--mem-answerer": ("answerer", "A", "reader (default), candidate, model or FILE.py:NAME"),
    "--mem-model-url": ("model_url", "URL", "an OpenAI-compatible base URL, ending in /v1"),
    "--mem-model": ("model", "NAME", "the model that answers or grades"),
    "--mem-model-prompt": ("model_prompt", "TEXT", "the model's system prompt"),
    "--mem-grader": ("grader", "G", "model or FILE.py:NAME, to read the answers that the kit's rules can't"),
    "--mem-upstream": ("upstream", "URL", "the model behind the gateway, as a base URL"),
    "--mem-gateway-port": ("gateway_port", "N", "the gateway's port, for a server that you start yourself"),
    "--mem-database-proxy": ("database_proxy", "N", "the control port of `memaccept proxy`, to fail your database"),
    "--mem-guard": ("guard", "G", "for the actions suite: your own guard, as module:name"),
    "--mem-ledger": ("ledger", "DSN", "for the actions suite: a PostgreSQL ledger in place of SQLite"),
    "--mem-timeout": (
        "timeout",
        "SECONDS",
        "the limit on one call to the candidate (default: the adapter's, or else 30)",
    ),
    "--mem-rate": ("rate", "N", "the most calls a second, over all sessions and workers"),
    "--mem-seed": ("seed", "N", "seeds the programs and the offsets between writers (default 1)"),
    "--mem-bundle": ("bundle", "DIR", "a new folder for the run (default: one under acceptance-runs/)"),
    "--mem-plan": ("plan", "FILE", "all of these in YAML, plus buyer, purpose and signers; flags win"),
    "--mem-candidate": ("candidate", "NAME", "which of the plan's candidates to run"),
}
FLAG_OF = {key: flag for flag, (key, _, _) in FLAGS.items()}
REPEATABLE = ("--adapter-option", "--mem-suite")
