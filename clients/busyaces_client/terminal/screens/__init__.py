"""The full-screen client. Everything from users or servers is drawn as text, never as markup."""
