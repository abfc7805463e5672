@rem `npm start` uses the shell's exec, so that signals reach the server. cmd.exe has none, and runs this instead.
@%*
