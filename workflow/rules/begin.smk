# The jobs with which a run begins, where they are needed.


rule set_aside:
    """Move all that this run replaces into superseded/, where its rows can be used again."""
    input:
        trigger=local(RUN.trigger),
    output:
        temp(RUN.set_aside),
    log:
        RESULTS / "stamps/set-aside.log",
    localrule: True
    params:
        replacement=RUN.replacement,
    script:
        "../scripts/set_aside.py"


if RUN.needs_new_stamp:

    rule begin_run:
        """Record the run's settings and the user's code, and in its stamp the files it can make."""
        input:
            RUN.earlier_run,
        output:
            stamp=RESULTS / RUN.stamp,
        log:
            RESULTS / "stamps/begin-run.log",
        localrule: True
        params:
            results=RUN.on_disk(),
            derived=[*(path.relative_to(RUN.on_disk()) for path in RUN.derived), *RUN.copies],
            copies=RUN.copies,
        script:
            "../scripts/begin_run.py"
