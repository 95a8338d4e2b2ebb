usage:
  mandatory-flags:
    desc: >-
      The rules and jobs import the package nonignorable, which deploying does not install. In the
      environment that runs Snakemake, first run `pip install git+URL@TAG`, with the repository's
      URL and the tag that you deployed. The workflow decides for itself what is out of date.
    flags: "--rerun-triggers mtime"
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
