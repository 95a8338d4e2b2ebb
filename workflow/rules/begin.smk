# The jobs with which a run begins, where outdated.smk finds them needed.


rule set_aside:
    """Move all that this run replaces into superseded/, where its rows can be used again."""
    input:
        trigger=local(TRIGGER.name),
    output:
        temp(SET_ASIDE),
    log:
        RESULTS / "stamps/set-aside.log",
    localrule: True
    params:
        replacement=replacement(),
    script:
        "../scripts/set_aside.py"


if is_new_run():

    rule begin_run:
        """Record the run's settings and the user's code, and in its stamp the files it can make."""
        input:
            earlier_run,
        output:
            stamp=RESULTS / STAMP,
        log:
            RESULTS / "stamps/begin-run.log",
        localrule: True
        params:
            results=on_disk(),
            derived=[*(path.relative_to(on_disk()) for path in derived_files()), *COPIES],
            copies=COPIES,
        script:
            "../scripts/begin_run.py"
