"""Why rules keep quiet. Each `about_` function yields the reasons that apply, cheapest first."""
