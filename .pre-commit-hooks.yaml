- id: rowcast-check
  name: rowcast check
  description: Tells what schema migrations do to MySQL and MariaDB replication. Needs rowcast on the PATH.
  language: system
  entry: rowcast check
  files: (?i)\.sql$
  # A step is judged against all that came before it, so `args` names the folder.
  pass_filenames: false
