from sqlsplit.command.main import program

program()
