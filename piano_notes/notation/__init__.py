"""Notes as musicians exchange them: bars and beats, hands, spelling, MusicXML and MIDI."""
