"""Take over a project that used ClineFlow, the tool whose record format okf shares.

Read `migrate` first: it turns hand-written ledgers into records. `import_journals` copies older journals into the
bundle, and `record` and `shims` keep ClineFlow's own commands working.
"""
