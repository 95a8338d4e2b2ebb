usage:
  mandatory-flags:
    desc: >-
      The jobs import the package nonignorable, so run Snakemake from the environment that
      environment.yml describes, or from one in which the repository is installed with pip.
    flags: ""
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
