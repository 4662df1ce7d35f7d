"""Reading other tools' files into a listing. No code of theirs is run, and no address in them is contacted."""
