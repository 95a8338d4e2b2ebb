# Anchored here, so that --directory keeps it.
configfile: Path(str(workflow.current_basedir), "config", "config.yaml")


include: "workflow/Snakefile"


# Snakemake takes its default target from the file that it was started on.
rule default:
    default_target: True
    input:
        rules.all.input,
